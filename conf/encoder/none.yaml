# The embedder feeds the decoder directly, which suits a transformer.
name: none
class: FeedforwardEncoder
layers: 0
