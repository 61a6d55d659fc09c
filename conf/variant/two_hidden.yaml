# @package _global_
# Two hidden layers before the output.
decoder:
  hidden_layers: 2
