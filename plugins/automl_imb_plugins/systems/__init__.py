"""The three papers' whole systems and baselines, composed from the other plugins."""
