name: rnn
class: RecurrentEncoder
cell: rnn
bidirectional: false
