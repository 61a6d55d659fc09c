"""Tokens to arrays: vocabularies, word features, vectors and batches. No torch."""
