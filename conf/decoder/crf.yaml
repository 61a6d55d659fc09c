# A linear-chain CRF.
name: crf
class: CRFDecoder
lattice: crf
best_search: viterbi
