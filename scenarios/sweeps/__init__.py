"""Sweeps: a scenario over a grid of settings, times seeds."""
