"""From typed rows to the matrices that classifiers take."""
