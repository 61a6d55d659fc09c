# As structured, with a hidden layer that also sees its own previous value.
name: recurrent
class: RecurrentDecoder
lattice: recurrent
best_search: beam
hidden_layers: 1
tag_size: 32
