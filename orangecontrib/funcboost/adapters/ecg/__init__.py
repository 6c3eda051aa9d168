"""Recordings, and what is computed from them, as Orange tables."""
