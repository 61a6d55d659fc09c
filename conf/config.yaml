# Every setting, with the value that a plain `python train.py` gets. A group's file adds what is
# particular to that choice, another preset (model=) changes some of both, and the command line
# wins over all. `python train.py --cfg job model=fast` prints the result for any choice.
defaults:
  - schema # the dataclasses in ner_lightning/settings
  - _self_
  - data: sample
  - vectors: none
  - embedder: characters
  - encoder: bilstm
  - decoder: crf
  - search: auto
  - loss: adaptive_margin
  - trainer: default
  - callbacks: none
  - logger: tensorboard
  - model: bilstm_crf
  - optimizer: adamw # after the preset, so that SGD and its like keep their own rates
  - experiment: null
  - variant: null

seed: 1
threads: auto # on a CPU; auto is 1 for small batches, otherwise up to 4, or all for a transformer
min_updates: 1500 # a small corpus gets more epochs to reach this, unless trainer.max_epochs is typed
early_stopping: null # stop after this many validations without a better dev F1
resume: null # a run's folder
init_from: null # a trained run or model to continue on new data
keep_types: true # with init_from, keep the types that the new data never labels
auto_span: # when decoder=span takes the place of a preset's decoder; a typed decoder stays
  nested: 0.03 # if this share of the training entities lie in or across another; null for never
  sentences: 0 # or if there are at most so many training sentences
teacher: null # labels data.unlabelled: a run, a token classifier, or a run's answers.jsonl
teacher_map: null # renames or drops its types: PER=person,MISC=
teacher_encoder: FacebookAI/xlm-roberta-base # without a teacher, a model=pretrained on this is one

data:
  train: null # a file, which needs no other setting; or [FILE,{path:FILE,types:[A,B]},...]
  dev: null # without one, a part of train is held out
  test: null
  dir: null # a folder with train, dev and test files
  unlabelled: null # text for a teacher to label: a file, or a list of files
  field: null # its column or key with the text, if that is not called text
  gazetteer: null # a list of names: a phrase, a tab and a type on each line
  rules: null # regular expressions and phrases to store with the model; see docs/rules.md
  files: {} # a named corpus's own file names
  download: null
  source: "" # where to get a named corpus
  dev_fraction: 0.1 # 0 holds nothing out
  dev_from: random # or end
  fold: null # for cross-validation: which of the folds of train is dev, from 0
  folds: 5
  seed: 0 # of the held-out split; apart from the run's seed, so that runs share their dev data
  split_version: 3 # of the rules for holding out and tokenising; older runs resume with 1 or 2
  limit: null # train on only this many sentences
  recase: {lower: 0.1, upper: 0.02, title: 0.02} # shares of train that each epoch repeats recased
  batch_size: auto # sentences
  auto_batch: {steps: 200, least: 8, most: 64} # auto aims at so many steps in an epoch
  language: auto # or a code such as es; it chooses the rules that split raw text into sentences
  encoding: utf-8
  format: auto # or one that docs/data.md lists, such as columns, json or brat
  separator: null # tab, space, comma, semicolon or bar
  token_column: null # a number from 1, a header's name or a JSON key
  tag_column: null
  labels: null # the names of integer tags
  offsets: auto # or code-points, utf-16, crlf, inclusive; join several with +
  keep_unannotated: false # true trains on texts that nobody has annotated, as having no entities
  skip_bad_records: false # true leaves out the sentences and texts that cannot be read

vectors:
  path: null # GloVe, word2vec or fastText text: plain, .gz or .zip
  member: null # which file of a .zip
  limit: null # read only this many words
  finetune: false # fine-tuned vectors take the place of the word table
  url: null
  sha256: null

embedder:
  word: true
  features: true # shape, prefix and suffix
  characters: true
  subwords: null # a hub model or folder whose input embeddings become a fixed table
  transformer: null # a hub model or folder
  frozen_layers: 0 # 0 fine-tunes it; N or auto takes only its first layers, and freezes them
  extra: {} # other packages' parts: +embedder/extra=NAME
  lowercase: true # for the word table; the shape keeps the case
  word_size: 100
  shape_size: 16
  affix_size: auto # 0 beside a character CNN, which sees the affixes, and otherwise 16
  character_size: 24
  character_filters: 64
  subword_size: 128
  frozen_size: 128 # what a frozen transformer's states are projected to
  gazetteer_size: 32
  window: 384 # the transformer's, in word pieces
  context: 24 # pieces of a window on each side that are only context
  projection: 0 # project the word's parts to this size; 0 leaves them as they are
  word_dropout: auto # how often a word is taken as unknown; auto is 0.1 to 0.5, by the corpus
  character_dropout: auto # the same for a character; auto is 0.3 times the word's
  dropout: 0.4

encoder:
  hidden_size: 128 # in each direction
  layers: 1
  nonlinearity: tanh
  dropout: 0.3 # on the outputs, and between layers
  attention_heads: 0 # self-attention on top
  document_context: false
  skip: false # the decoder also sees the encoder's inputs

decoder:
  scheme: bioes # or iob2; files may use any scheme
  hidden_layers: 0
  hidden_size: 128
  nonlinearity: tanh

search:
  width: 8 # of the beam

loss:
  l2: 0 # beta, times the summed norms of the weight matrices
  # The weight of predicting each word's neighbours too. auto is 0.05 for one bidirectional
  # layer, and 0 for any other encoder, whose states have seen those neighbours or cannot use them.
  language_model: auto
  extra: {} # other packages' objectives: +loss/extra=NAME

optimizer:
  lr: 0.005
  transformer_lr: 4.0e-5
  keeping_lr: 0.001 # the most that embedder and encoder get while init_from keeps old types
  weight_decay: 0.1 # AdamW's; the other optimizers start without any
  momentum: 0.9 # SGD's
  schedule: warmup_decay # or constant, step
  warmup: 0.05 # share of all steps

hydra:
  run:
    dir: logs/${run_name:${model},${data},${hydra.overrides.task}}_${now:%m-%d_%H%M%S}
  sweep:
    dir: logs/sweep_${now:%m-%d_%H%M%S_%f}
    subdir: ${job_name:${hydra.job.override_dirname}}
  job:
    config:
      override_dirname:
        item_sep: "\x1f"
  callbacks:
    sweep_folder:
      _target_: ner_lightning.experiments.command_line.SweepFolder
  # The run writes .hydra itself, once it is sure that the folder holds no other run.
  output_subdir: null
  job_logging:
    handlers:
      file:
        delay: true
    root:
      level: WARNING
      handlers: [console]
