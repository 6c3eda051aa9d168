"""Functional LogitBoost."""
