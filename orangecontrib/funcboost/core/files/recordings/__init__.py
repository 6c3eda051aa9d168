"""From an ECG file of any format to its leads."""
