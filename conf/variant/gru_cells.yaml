# @package _global_
# GRU cells.
defaults:
  - override /encoder: bigru
