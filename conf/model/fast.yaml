# @package _global_
# For English: the most F1 for a few seconds of training, and the quickest to tag with.
defaults:
  - base/plain
  - override /vectors: glove
  - override /encoder: bilstm
  - override /decoder: crf
  - override /loss: hamming_margin

model: fast
data:
  recase: {lower: 0.25, upper: 0.05, title: 0.05} # without characters it needs more of them
  auto_batch: {steps: 70, most: 192}
vectors:
  finetune: true
embedder:
  affix_size: 0 # beside the vectors, affixes gain nothing
  word_dropout: 0.7
  dropout: 0.2
encoder:
  hidden_size: 64
  dropout: 0
optimizer:
  lr: 0.02
  weight_decay: 0.1
trainer:
  max_epochs: 12
