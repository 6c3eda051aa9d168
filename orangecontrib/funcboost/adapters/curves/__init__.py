"""Reading, transforming, summarising and explaining tables of curves."""
