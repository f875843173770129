"""Pictures and pages: the report, the explorer, figures for papers, and notebooks."""
