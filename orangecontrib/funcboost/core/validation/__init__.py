"""Folds by patient, and scores with intervals."""
