"""Detectors: periodic processes that score users, and flag or quarantine the suspicious."""
