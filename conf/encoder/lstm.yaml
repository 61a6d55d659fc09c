name: lstm
class: RecurrentEncoder
cell: lstm
bidirectional: false
