# Softmax-margin with one cost for every wrong tag, so it favours neither precision nor recall.
defaults:
  - softmax_margin
  - _self_

name: hamming_margin
o_cost: 0.0
