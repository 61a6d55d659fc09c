# @package _global_
# One direction, with the transition prior.
defaults:
  - override /encoder: lstm
  - override /decoder: prior
