# @package _global_
# Both directions, and a hidden layer.
defaults:
  - override /encoder: bilstm
decoder:
  hidden_layers: 1
