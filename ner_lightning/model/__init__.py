"""The network: embedders, encoders, decoders and losses. Torch, but no Lightning."""
