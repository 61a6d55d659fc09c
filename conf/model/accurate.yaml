# @package _global_
# For English: the most F1 without running a transformer.
defaults:
  - base/plain
  - override /vectors: glove
  - override /embedder: subwords
  - override /encoder: bilstm
  - override /decoder: crf
  - override /loss: adaptive_margin

model: accurate
vectors:
  finetune: true
embedder:
  affix_size: auto
  character_filters: 32 # a wider subword table cannot replace them
  word_dropout: 0.5
  dropout: 0.4
encoder:
  hidden_size: 200
  dropout: 0.4
  document_context: true
optimizer:
  weight_decay: 0.2
trainer:
  max_epochs: 16
