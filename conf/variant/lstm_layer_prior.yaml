# @package _global_
# One direction, a hidden layer and the transition prior.
defaults:
  - override /encoder: lstm
  - override /decoder: prior
decoder:
  hidden_layers: 1
