# @package _global_
# For English: the most F1 without running a transformer.
defaults:
  - override /vectors: glove
  - override /embedder: subwords
  - override /encoder: bilstm
  - override /decoder: crf

model: accurate
embedder:
  dropout: 0.4
encoder:
  hidden_size: 200
  dropout: 0.4
  document_context: true
optimizer:
  lr: 0.003
