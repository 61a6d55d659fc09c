# @package _global_
# Two layers in one direction.
defaults:
  - override /encoder: lstm
encoder:
  layers: 2
