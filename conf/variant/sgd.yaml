# @package _global_
# SGD with momentum.
defaults:
  - override /optimizer: sgd
