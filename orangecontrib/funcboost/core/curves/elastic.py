"""Elastic registration by square-root slopes (Srivastava, Wu, Kurtek, Klassen and Marron 2011).

Curves are (n, channels, points), without gaps. A warp gives, for each place of the aligned curve,
the place of the original curve that it shows. The best warp is a path through a square lattice,
which dynamic programming finds for many curves at once.
"""

from math import gcd

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..inputs import Progress, no_progress
from .grid import bridge_gaps, resample

_REACH = 5  # cells of one straight piece of a path, so slopes run from 1/5 to 5
_MOVES = np.array(
    [(i, j) for i in range(1, _REACH + 1) for j in range(1, _REACH + 1) if gcd(i, j) == 1]
)
_FEWEST_CELLS, _MOST_CELLS = 64, 400
_BLOCK = 2_000_000  # nodes of the lattices that are held at a time
_ITERATIONS = 6


def learn_slopes(
    curves: np.ndarray, grid: np.ndarray, stiffness: float, progress: Progress = no_progress
) -> np.ndarray:
    """The template: the mean square-root slopes of the aligned curves, at their mean timing."""
    cells = int(np.clip(len(grid) - 1, _FEWEST_CELLS, _MOST_CELLS))
    even = _on_lattice(curves, grid, cells)
    slopes, nodes = _root_slopes(even), np.arange(cells + 1.0)
    # The plain mean of scattered peaks has many tops, so start from one typical curve.
    template = slopes[np.einsum("ncp,cp->n", slopes, slopes.mean(axis=0)).argmax()]
    for iteration in range(_ITERATIONS):
        progress(iteration / _ITERATIONS)
        paths = _best_paths(slopes, template, stiffness)
        centred = resample(paths, nodes, np.interp(nodes, paths.mean(axis=0), nodes), degree=1)
        template = _root_slopes(warp(even, nodes, centred)).mean(axis=0)
    return template


def find_warps(
    curves: np.ndarray, grid: np.ndarray, template: np.ndarray, stiffness: float
) -> np.ndarray:
    """(n, points), in the units of the grid."""
    cells = template.shape[1]
    paths = _best_paths(_root_slopes(_on_lattice(curves, grid, cells)), template, stiffness)
    lattice = np.linspace(grid[0], grid[-1], cells + 1)
    return resample(grid[0] + paths / cells * np.ptp(grid), lattice, grid, degree=1)


def warp(curves: np.ndarray, grid: np.ndarray, warps: np.ndarray) -> np.ndarray:
    """Each curve at the places that its warp gives, and level where it runs out."""
    position = np.interp(warps, grid, np.arange(len(grid)))[:, None]
    left = np.minimum(position.astype(int), len(grid) - 2)
    before, after = (np.take_along_axis(curves, at, axis=2) for at in (left, left + 1))
    return before + (position - left) * (after - before)


def _on_lattice(curves: np.ndarray, grid: np.ndarray, cells: int) -> np.ndarray:
    return resample(curves, grid, np.linspace(grid[0], grid[-1], cells + 1))


def _root_slopes(curves: np.ndarray) -> np.ndarray:
    """Of unit length in each channel, so that neither units nor sizes count."""
    rises = np.diff(curves)
    travel = np.abs(rises).sum(axis=2, keepdims=True)
    varies = travel > 1e-10 * np.abs(curves).max(axis=2, keepdims=True)  # more than rounding does
    return np.sign(rises) * np.sqrt(np.abs(rises) / np.where(varies, travel, np.inf))


def _best_paths(slopes: np.ndarray, template: np.ndarray, stiffness: float) -> np.ndarray:
    """For each node of the template, the place in each curve, counted in cells."""
    channels, cells = template.shape

    def extended(values: np.ndarray) -> np.ndarray:
        """For each node, the cells before it. A constant channel makes warping cost something."""
        constant = np.full((*values.shape[:-2], 1, cells), np.sqrt(channels * stiffness / cells))
        padding = [(0, 0)] * (values.ndim - 1) + [(_REACH, 0)]
        padded = np.pad(np.concatenate([values, constant], axis=-2), padding)
        return sliding_window_view(padded, _REACH, axis=-1)

    kernels = np.einsum("cik,mkl->imcl", extended(template), _overlaps())
    kernels = kernels.reshape(cells + 1, len(_MOVES), -1)
    paths, step = np.empty((len(slopes), cells + 1)), _BLOCK // cells**2 + 1
    for row in range(0, len(slopes), step):
        windows = extended(slopes[row : row + step]).transpose(1, 3, 2, 0)
        paths[row : row + step] = _search(kernels, windows.reshape(kernels.shape[2], cells + 1, -1))
    return paths


def _overlaps() -> np.ndarray:
    """For each move, how much each pair of cells before its end adds to the inner product."""
    overlaps = np.zeros((len(_MOVES), _REACH, _REACH))
    for overlap, (down, across) in zip(overlaps, _MOVES, strict=True):
        parts = np.arange(down * across)  # equal ones, each within one cell of either side
        cells = _REACH - down + parts // across, _REACH - across + parts // down
        np.add.at(overlap, cells, 1 / np.sqrt(down * across))
    return overlaps


def _search(kernels: np.ndarray, windows: np.ndarray) -> np.ndarray:
    """A move that ends at node (i, j) gains `kernels[i] @ windows[:, j]`."""
    _, nodes, count = windows.shape
    best = np.full((_REACH + nodes, _REACH + nodes, count), -np.inf)
    best[_REACH, _REACH] = 0
    for i in range(1, nodes):
        # Only these nodes can be reached from the start, and lead to the end.
        first = max(i // _REACH, nodes - 1 - (nodes - 1 - i) * _REACH)
        stop = min(i * _REACH, nodes - 1 - (nodes - 1 - i) // _REACH) + 1
        gains = np.tensordot(kernels[i], windows[:, first:stop], 1)
        for gain, (down, left) in zip(gains, (_REACH - _MOVES).tolist(), strict=True):
            gain += best[i + down, first + left : stop + left]
        best[_REACH + i, _REACH + first : _REACH + stop] = gains.max(axis=0)

    paths = np.full((count, nodes), np.nan)
    paths[:, 0] = 0
    rows = np.arange(count)
    down = across = np.full(count, nodes - 1)
    while len(rows):
        paths[rows, down] = across
        starts = np.stack([down, across])[..., None] - _MOVES.T[:, None]
        totals = best[_REACH + starts[0], _REACH + starts[1], rows[:, None]]
        totals += np.einsum("nmk,kn->nm", kernels[down], windows[:, across, rows])
        moves = (totals >= totals.max(axis=1, keepdims=True) - 1e-12).argmax(axis=1)
        down, across = down - _MOVES[moves, 0], across - _MOVES[moves, 1]
        rows, down, across = rows[down > 0], down[down > 0], across[down > 0]
    return bridge_gaps(paths, np.arange(nodes))
