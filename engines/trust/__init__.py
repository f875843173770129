"""Trust engines: how much a principal trusts each of the others."""
