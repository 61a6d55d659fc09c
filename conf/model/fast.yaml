# @package _global_
# For English: the most F1 for a few seconds of training, and the quickest to tag with.
defaults:
  - override /vectors: glove
  - override /encoder: bilstm
  - override /decoder: crf

model: fast
vectors:
  finetune: true
embedder:
  affix_size: 0
  word_dropout: 0.5
  dropout: 0.2
encoder:
  hidden_size: 96
  dropout: 0.2
optimizer:
  lr: 0.01
trainer:
  max_epochs: 8
