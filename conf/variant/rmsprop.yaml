# @package _global_
# RMSprop.
defaults:
  - override /optimizer: rmsprop
