"""Readers of curve tables, recordings and sheets of diagnoses."""
