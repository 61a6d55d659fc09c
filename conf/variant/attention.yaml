# @package _global_
# Self-attention on top of the encoder.
encoder:
  attention_heads: 4
