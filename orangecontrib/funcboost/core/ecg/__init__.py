"""From recordings and their cohorts to codograms, beats as curves, and measurements."""
