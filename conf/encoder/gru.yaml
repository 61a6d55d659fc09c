name: gru
class: RecurrentEncoder
cell: gru
bidirectional: false
