"""Boosters whose terms add up: LogitBoost and L2Boost."""
