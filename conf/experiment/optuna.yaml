# @package _global_
# A search for the settings with the best dev F1. It needs the sweeps extra.
defaults:
  - override /hydra/sweeper: optuna
hydra:
  mode: MULTIRUN
  sweeper:
    direction: maximize
    n_trials: 20
    n_jobs: 1
    sampler:
      seed: 0 # the same trials again, so that a stopped search can skip the finished ones
    params:
      optimizer.lr: tag(log, interval(0.001, 0.02))
      encoder.dropout: range(0, 0.6, 0.125)
      encoder.hidden_size: choice(64, 128, 192)
