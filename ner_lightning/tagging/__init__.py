"""Putting a trained model to work. No Lightning, and torch only where it is needed."""
