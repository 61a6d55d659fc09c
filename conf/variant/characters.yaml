# @package _global_
# A character CNN.
defaults:
  - override /embedder: characters
