# Each word on its own.
name: feedforward
class: FeedforwardEncoder
