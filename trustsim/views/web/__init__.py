"""Pictures of the web of trust."""
