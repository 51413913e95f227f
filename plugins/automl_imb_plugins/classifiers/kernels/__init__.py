"""Classifiers that score a row by its distances to training rows."""
