# @package _global_
# A BiLSTM with a softmax for each token.
defaults:
  - base/plain
  - override /encoder: bilstm
  - override /decoder: softmax

model: bilstm
auto_span:
  nested: null
