# @package _global_
# Adagrad.
defaults:
  - override /optimizer: adagrad
