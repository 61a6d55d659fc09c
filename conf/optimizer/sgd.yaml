name: sgd
lr: 0.5
momentum: 0.9
weight_decay: 0
