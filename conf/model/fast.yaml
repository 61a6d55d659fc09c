# @package _global_
# For English: the most F1 for a few seconds of training, and the quickest to tag with.
defaults:
  - override /vectors: glove
  - override /encoder: bilstm
  - override /decoder: crf

model: fast
embedder:
  dropout: 0.2
encoder:
  dropout: 0.2
optimizer:
  lr: 0.008
trainer:
  max_epochs: 5
