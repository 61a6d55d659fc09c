# Classifies whole spans, so that entities may nest.
name: span
class: SpanDecoder
nonlinearity: relu
