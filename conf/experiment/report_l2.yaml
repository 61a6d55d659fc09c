# @package _global_
# The report's BiLSTM at several weights of the L2 term.
defaults:
  - override /model: report
  - override /optimizer: adam
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      loss.l2: 0,3e-5,3e-4,3e-3,3e-2
