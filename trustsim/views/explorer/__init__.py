"""The explorer: a simulation to steer in the browser."""
