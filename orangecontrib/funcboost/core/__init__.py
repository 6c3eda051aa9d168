"""The methods: NumPy in, NumPy out, with neither Orange nor Qt."""
