name: bilstm
class: RecurrentEncoder
cell: lstm
bidirectional: true
