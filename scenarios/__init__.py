"""Data sources, scenario scripts, attacks, measures, sweeps and run folders."""
