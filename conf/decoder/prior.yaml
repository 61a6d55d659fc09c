# Softmax probabilities plus alpha times the training split's Pr(next tag | tag).
name: prior
class: PriorDecoder
lattice: prior
best_search: greedy
alpha: 0.1
