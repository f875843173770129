"""Risk engines: how a principal turns trusted opinions into a prediction."""
