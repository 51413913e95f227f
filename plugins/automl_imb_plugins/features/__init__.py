"""The built-in feature makers."""
