# @package _global_
# The report's baseline, with no context.
defaults:
  - override /encoder: feedforward
