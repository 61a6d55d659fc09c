# @package _global_
# Two recurrent layers.
encoder:
  layers: 2
