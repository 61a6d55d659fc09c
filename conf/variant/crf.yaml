# @package _global_
# A CRF.
defaults:
  - override /decoder: crf
