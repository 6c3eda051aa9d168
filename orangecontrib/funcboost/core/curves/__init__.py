"""Grids, derivatives, distances, depth and views."""
