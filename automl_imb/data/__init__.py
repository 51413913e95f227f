"""From a file or frame to rows, labels, folds and feature views."""
