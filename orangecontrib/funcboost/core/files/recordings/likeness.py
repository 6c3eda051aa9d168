"""Copies of a recording, which may be in another format, unit or rounding."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

STEPS = 64
_EDGES = np.linspace(0, 1, STEPS + 2)
# Among 16,200 excerpts of real ECGs, the two most alike correlated by 0.984.
ALIKE = 0.995
_SEARCHED = 8  # dimensions, in which a tree still finds neighbors quickly


def sketch(values: np.ndarray) -> bytes:
    """The rises and falls of an excerpt, on no scale; empty if it is too plain to tell."""
    if len(values) <= STEPS:
        return b""
    sums = np.zeros(len(values) + 1)
    np.fmax(values - np.fmin.reduce(values), 0).cumsum(dtype=float, out=sums[1:])  # gaps are 0
    at_edges = np.interp(_EDGES * len(values), np.arange(len(sums)), sums)
    steps = at_edges[2:] - 2 * at_edges[1:-1] + at_edges[:-2]
    sizes = np.sort(np.abs(steps))
    usual = sizes[STEPS * 4 // 5]
    # A calibration pulse, a drift or a lone spike looks the same in anybody's recording.
    if not sizes[STEPS // 2] > 1e-4 * sizes[-1] or steps.max() - steps.min() < usual:
        return b""
    return (127 * np.tanh(steps / usual)).astype(np.int8).tobytes()


def copy_groups(prints: Sequence[bytes | str]) -> np.ndarray:
    """A number for each recording, which is equal for equal texts and for alike sketches."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components
    from scipy.spatial import KDTree

    own, distinct = pd.factorize(np.array(prints, dtype=object))
    drawn = np.flatnonzero([isinstance(each, bytes) for each in distinct])
    if len(drawn) < 2:
        return own
    steps = np.frombuffer(b"".join(distinct[drawn]), np.int8).reshape(-1, STEPS)
    shapes = steps - steps.mean(axis=1, keepdims=True, dtype=np.float32)
    shapes /= np.linalg.norm(shapes, axis=1, keepdims=True)
    folded = shapes.reshape(len(shapes), -1, _SEARCHED).sum(axis=1)
    reach = 1.5 * np.sqrt(2 - 2 * ALIKE)
    nearest = KDTree(folded).query(folded, k=5, distance_upper_bound=reach)[1]
    one, rank = np.nonzero(nearest < len(shapes))
    other = nearest[one, rank]
    alike = np.einsum("ij,ij->i", shapes[one], shapes[other]) > ALIKE
    pairs = drawn[one[alike]], drawn[other[alike]]
    links = coo_array((np.ones(alike.sum()), pairs), shape=(len(distinct),) * 2)
    return connected_components(links, directed=False)[1][own]
