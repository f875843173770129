"""Where ratings come from: files, public data sets and the synthetic community."""
