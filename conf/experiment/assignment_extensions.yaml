# @package _global_
# The assignment's extensions, each as one change to the structured BiRNN.
defaults:
  - override /model: structured_birnn
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      variant: base,lstm_cells,gru_cells,margin,recurrent_decoder,order2,backward,crf,stacked,wide,two_hidden,relu,attention,words_only,characters,sgd,adagrad,rmsprop
