"""Scores, objectives and intervals."""
