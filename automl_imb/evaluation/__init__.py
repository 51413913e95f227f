"""One candidate on one fold. This runs in the workers."""
