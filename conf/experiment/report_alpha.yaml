# @package _global_
# The report's transition prior at several weights. With init_from=RUN, nothing is retrained.
defaults:
  - override /model: report
  - override /optimizer: adam
  - override /decoder: prior
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      decoder.alpha: 0,0.01,0.03,0.1,0.3,1,3
