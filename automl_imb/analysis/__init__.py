"""What can be asked of a fitted model: why a row scores as it does, how the model holds up, and what has changed."""
