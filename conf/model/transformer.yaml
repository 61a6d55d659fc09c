# @package _global_
# A fine-tuned hub encoder. It needs the transformer extra.
defaults:
  - override /embedder: transformer
  - override /encoder: none
  - override /decoder: crf

model: transformer
data:
  batch_size: 32
embedder:
  dropout: 0.1
encoder:
  dropout: 0
optimizer:
  lr: 0.001
  warmup: 0.1
trainer:
  max_epochs: 4
  gradient_clip_val: 1.0
