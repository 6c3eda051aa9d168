"""The three classifiers of curves."""
