# @package _global_
# LSTM cells.
defaults:
  - override /encoder: bilstm
