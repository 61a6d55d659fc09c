name: rmsprop
lr: 0.003
weight_decay: 0
