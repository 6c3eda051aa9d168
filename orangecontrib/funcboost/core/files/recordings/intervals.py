"""A column of numbers as a list of RR intervals."""

import numpy as np

from ...signals.beats import find_beats
from ..errors import FileError


def interval_seconds(values: np.ndarray, file: str) -> np.ndarray:
    unit = _unit(values)
    if unit is None:
        raise FileError(f"The RR intervals in {file} are neither seconds nor milliseconds.")
    known = np.flatnonzero(np.isfinite(values))
    if 2 * len(known) <= len(values):  # a row a sample, with the cell empty between beats
        return values[known] * unit
    return np.where(np.isfinite(values), values * unit, np.nan)[known[0] : known[-1] + 1]


def looks_like_intervals(values: np.ndarray) -> bool:
    """A converter's raw counts can lie where milliseconds do, but they draw heartbeats."""
    if _unit(values) is None or (values < 0).mean() > 0.01:
        return False
    values = values[np.isfinite(values)][:100_000]
    # Extra beats put spikes into an RR list too, but a trace's peaks are several samples wide.
    rises = values[6:] - values[:-6]
    smooth = rises[1:] @ rises[:-1] > 0.3 * (rises @ rises)
    return not (smooth and any(find_beats(values, r).usable_share > 0.5 for r in (128, 300, 1000)))


def _unit(values: np.ndarray) -> float | None:
    usual = np.median(known) if len(known := values[np.isfinite(values)]) else 0
    return next((unit for unit in (1.0, 1e-3) if 0.2 <= usual * unit <= 2.5), None)
