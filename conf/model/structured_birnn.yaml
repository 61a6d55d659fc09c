# @package _global_
# The assignment's structured BiRNN.
defaults:
  - override /encoder: birnn
  - override /decoder: structured

model: structured_birnn
