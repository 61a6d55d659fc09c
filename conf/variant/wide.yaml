# @package _global_
# Twice the hidden size.
encoder:
  hidden_size: 256
