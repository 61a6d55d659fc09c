# @package _global_
# Both directions.
defaults:
  - override /encoder: bilstm
