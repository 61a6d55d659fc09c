# @package _global_
# One direction, and a hidden layer.
defaults:
  - override /encoder: lstm
decoder:
  hidden_layers: 1
