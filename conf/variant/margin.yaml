# @package _global_
# Softmax-margin with a cost for O.
defaults:
  - override /loss: softmax_margin
