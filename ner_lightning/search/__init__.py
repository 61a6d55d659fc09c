"""From scores to tag sequences and probabilities, for training and tagging alike. No torch."""
