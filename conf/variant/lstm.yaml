# @package _global_
# One direction.
defaults:
  - override /encoder: lstm
