# As features, with the first layers of a hub encoder, frozen.
name: pretrained
characters: false # the encoder's pieces hold the spelling already
transformer: FacebookAI/xlm-roberta-base
frozen_layers: auto # two thirds of the encoder's, and at least 6
