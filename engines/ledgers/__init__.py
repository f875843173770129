"""Ledgers: community-wide facts that a policy keeps beside the log."""
