"""A result's charts, on a page and for print."""
