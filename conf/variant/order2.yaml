# @package _global_
# Two tags of history.
decoder:
  order: 2
