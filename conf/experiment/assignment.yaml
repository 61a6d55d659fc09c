# @package _global_
# The assignment's three taggers for 20 epochs: dev scores, tagged test files and curves.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      model: rnn,birnn,structured_birnn
