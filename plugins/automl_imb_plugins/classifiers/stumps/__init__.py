"""Boosted decision stumps."""
