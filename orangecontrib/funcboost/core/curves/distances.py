"""Distances between curves given as coordinates, a column a curve."""

from collections.abc import Iterator

import numpy as np

BLOCK = 2**18  # values that stay in the processor's cache
STRANGER = np.float32(1e36)  # the squared distance that keeps a curve from voting for its patient


def squared_distances(references: np.ndarray, curves: np.ndarray) -> np.ndarray:
    """A row for each reference and a column for each curve."""
    # Centred first, or an offset eats the precision; on a median, or one wild curve does.
    some = np.sort(references[:, :: references.shape[1] // 8 + 1])
    centre = some[:, some.shape[1] // 2, None]
    left, right = _padded(references, centre, -2), _padded(curves, centre, -1)
    left[:-2] *= -2
    squared = left.T @ right
    return np.abs(squared, out=squared)  # rounding can turn a zero negative


def _padded(coordinates: np.ndarray, centre: np.ndarray, norm_row: int) -> np.ndarray:
    """With rows of squared norms and of ones, so that one product gives |a|² - 2ab + |b|²."""
    padded = np.empty((len(coordinates) + 2, coordinates.shape[1]), dtype=coordinates.dtype)
    centred = np.subtract(coordinates, centre, out=padded[:-2])
    padded[-2:] = 1
    np.einsum("ij,ij->j", centred, centred, out=padded[norm_row])
    return padded


def blocks(columns: int, rows: int) -> Iterator[slice]:
    """Ranges of columns small enough that no matrix of all pairs is ever held."""
    width = max(256, BLOCK // max(rows, 1))
    return (slice(start, start + width) for start in range(0, columns, width))


def leave_out(squared: np.ndarray, of_rows: np.ndarray, of_columns: np.ndarray) -> np.ndarray:
    """Mark the distances between curves of one patient."""
    np.copyto(squared, STRANGER, where=of_rows[:, None] == of_columns)
    return squared
