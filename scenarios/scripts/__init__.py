"""The built-in scenarios, each fit to be copied as an example."""
