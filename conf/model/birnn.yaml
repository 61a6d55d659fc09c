# @package _global_
# The assignment's bidirectional RNN.
defaults:
  - override /encoder: birnn
  - override /decoder: softmax
  - override /search: greedy

model: birnn
decoder:
  hidden_layers: 1
