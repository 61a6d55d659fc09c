method: viterbi
