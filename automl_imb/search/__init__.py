"""Which candidates to try, for how long, and what came of them."""
