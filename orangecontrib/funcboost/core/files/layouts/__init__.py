"""The ways in which files arrange curves. Each reader gives `RawCurves`."""
