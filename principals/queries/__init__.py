"""What a principal can be asked besides a prediction: why, whether to act, and how safely."""
