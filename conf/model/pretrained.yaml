# @package _global_
# A frozen multilingual encoder under a BiLSTM-CRF: the most F1 from few labels, in any language.
defaults:
  - base/plain
  - override /embedder: pretrained
  - override /encoder: bilstm
  - override /decoder: crf
  - override /loss: softmax_margin

model: pretrained
min_updates: 900
teacher_encoder: ${embedder.transformer} # with data.unlabelled it teaches itself
auto_span:
  sentences: 500 # from so few, spans score a point more than the CRF
data:
  auto_batch: {most: 32}
embedder:
  frozen_size: 192
  word_dropout: 0.5
encoder:
  skip: true
optimizer:
  lr: 0.003
  weight_decay: 0.2
trainer:
  max_epochs: 14
