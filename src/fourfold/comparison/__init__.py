"""Comparing models, cross-validation, and scorers for scikit-learn's searches."""
