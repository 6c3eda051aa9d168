"""Boosters whose rounds vote: AdaBoost and neighbor boosting."""
