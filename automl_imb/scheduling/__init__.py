"""Time and workers: what a fit costs, what there is time for, and getting each fit done once."""
