"""From a decoder's scores to spans and probabilities. Start with `reference.py`. No torch."""
