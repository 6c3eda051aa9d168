"""From scores, a row for each class, to probabilities."""

import numpy as np


def softmax(scores: np.ndarray) -> np.ndarray:
    odds = np.exp(scores - scores.max(axis=-2, keepdims=True))
    return odds / odds.sum(axis=-2, keepdims=True)


def best_sharpness(scores: np.ndarray, codes: np.ndarray, weights: np.ndarray) -> float:
    """The factor on held-out scores that gives the least log loss.

    As in Platt's scaling, the targets stop short of certainty by one row's worth, so that a
    small sample without errors does not give probabilities of exactly 0 and 1.
    """
    scores = scores - scores.mean(axis=0)
    size = np.abs(scores).mean()
    if not size:
        return 1.0
    weights = weights / weights.sum()
    doubt = 1 / (len(codes) + 2)
    target = (1 - doubt) * scores[codes, np.arange(len(codes))] @ weights
    low, high = np.log(1e-3 / size), np.log(1e3 / size)
    for _ in range(12):  # bisection: the expected score rises with the factor
        middle = (low + high) / 2
        expected = (softmax(np.exp(middle) * scores) * scores).sum(axis=0) @ weights
        low, high = (middle, high) if expected < target else (low, middle)
    return float(np.exp((low + high) / 2))


def winners(scores: np.ndarray) -> np.ndarray:
    """The class with the highest score; the first of equals."""
    if len(scores) == 2:  # argmax is slow along a short first axis
        return (scores[1] > scores[0]).view(np.int8)
    return scores.argmax(axis=0)
