"""Nested cross-validation: the loop over the searches, and assembling what ships and its estimate."""
