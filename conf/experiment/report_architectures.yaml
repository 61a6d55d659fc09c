# @package _global_
# The report's architectures.
defaults:
  - override /model: report
  - override /optimizer: adam
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      variant: word_by_word,lstm,lstm_prior,lstm_layer,lstm_layer_prior,lstm_stacked,bilstm,bilstm_layer
