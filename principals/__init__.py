"""Principals, the event stream, the simulation and the web of trust."""
