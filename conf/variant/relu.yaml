# @package _global_
# ReLU in place of tanh.
encoder:
  nonlinearity: relu
decoder:
  nonlinearity: relu
