# @package _global_
# The report's BiLSTM at several dropout rates.
defaults:
  - override /model: report
  - override /optimizer: adam
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      encoder.dropout: 0,0.1,0.2,0.3,0.5,0.7
