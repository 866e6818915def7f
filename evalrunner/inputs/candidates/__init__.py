"""Parse ranked candidates, probabilities and confidence values."""
