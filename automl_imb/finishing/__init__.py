"""From out-of-fold scores to calibrated probabilities, an ensemble and a decision rule, with no refit."""
