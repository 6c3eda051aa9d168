"""Heartbeats and waves in arrays of samples. Nothing here opens a file."""
