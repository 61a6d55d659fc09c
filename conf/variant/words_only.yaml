# @package _global_
# No word features.
defaults:
  - override /embedder: word
