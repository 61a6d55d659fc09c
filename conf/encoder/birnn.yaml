name: birnn
class: RecurrentEncoder
cell: rnn
bidirectional: true
