"""A streaming, event-driven simulator of trust in recommender systems."""
