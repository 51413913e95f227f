"""Linear models and discriminant analysis."""
