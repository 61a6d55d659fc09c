# @package _global_
# Recurrent connections between the decoder's states, with beam search.
defaults:
  - override /decoder: recurrent
