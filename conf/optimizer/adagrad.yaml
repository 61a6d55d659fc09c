name: adagrad
lr: 0.1
weight_decay: 0
