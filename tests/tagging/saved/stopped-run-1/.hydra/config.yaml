seed: 1
threads: auto
early_stopping: null
resume: null
init_from: null
data:
  train: a.conll
  dev: a.conll
  test: null
  dir: null
  files: {}
  download: null
  source: ''
  dev_fraction: 0.1
  dev_from: random
  seed: 0
  limit: null
  batch_size: 2
  auto_batch:
    steps: 200
    least: 8
    most: 64
  encoding: utf-8
  format: auto
  separator: null
  token_column: null
  tag_column: null
  labels: null
  name: custom
vectors:
  path: null
  member: null
  limit: null
  finetune: false
  url: null
  sha256: null
embedder:
  word: true
  features: true
  characters: true
  subwords: null
  transformer: null
  lowercase: true
  word_size: 4
  shape_size: 4
  affix_size: 0
  character_size: 4
  character_filters: 4
  subword_size: 128
  window: 384
  context: 24
  projection: 0
  word_dropout: auto
  dropout: 0
  name: characters
encoder:
  hidden_size: 6
  layers: 1
  nonlinearity: tanh
  dropout: 0
  attention_heads: 0
  document_context: false
  name: bilstm
  class: RecurrentEncoder
  cell: lstm
  bidirectional: true
decoder:
  scheme: bioes
  hidden_layers: 0
  hidden_size: 128
  nonlinearity: tanh
  name: crf
  class: CRFDecoder
  lattice: crf
  best_search: viterbi
search:
  width: 8
  method: viterbi
loss:
  l2: 0
  language_model: 0.05
  name: cross_entropy
  class: CrossEntropy
optimizer:
  lr: 0.05
  transformer_lr: 4.0e-05
  weight_decay: 0.1
  schedule: warmup_decay
  warmup: 0.05
  name: adamw
trainer:
  max_epochs: 3
  accelerator: auto
  devices: 1
  num_nodes: 1
  strategy: auto
  precision: 32-true
  gradient_clip_val: 5.0
  logger: true
  enable_progress_bar: true
  num_sanity_val_steps: 0
  enable_model_summary: false
  enable_checkpointing: false
  use_distributed_sampler: false
model: bilstm_crf
