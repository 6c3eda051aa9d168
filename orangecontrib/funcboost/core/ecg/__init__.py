"""From an ECG signal to beats, codograms and beat curves."""
