"""Splits of the rows, and the plan of nested cross-validation."""
