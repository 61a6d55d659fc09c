# A linear-chain CRF.
name: crf
class: CRFDecoder
lattice: crf
best_search: viterbi
o_penalty: 0 # taken from every O once trained, for more recall; auto chooses on dev
