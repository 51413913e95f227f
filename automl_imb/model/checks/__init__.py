"""Checks on a model file as it is loaded. Compiled code trusts its arrays, so a wrong one could crash or hang it."""
