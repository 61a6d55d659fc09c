name: bigru
class: RecurrentEncoder
cell: gru
bidirectional: true
