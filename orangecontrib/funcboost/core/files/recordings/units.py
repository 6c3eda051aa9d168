"""From the unit that a file states, or from the size of its complexes, to millivolts."""

import re
from collections.abc import Sequence

import numpy as np

from ...roles import name_key
from ..tables.cells import is_number
from .contents import Channel

# Keys are in `name_key` form, which turns the micro sign into Greek mu.
MILLIVOLTS = {"v": 1e3, "mv": 1.0, "uv": 1e-3, "μv": 1e-3, "nv": 1e-6, "мв": 1.0, "мкв": 1e-3}
MILLIVOLTS |= {"volt": 1e3, "millivolt": 1.0, "microvolt": 1e-3, "mikrovolt": 1e-3}
# The height of a QRS in mV. It spans a factor of 1000, so just one of V, mV and µV fits a trace.
PLAUSIBLE = (0.03, 30.0)
TALLEST_GUESS = 10.0  # mV. A taller QRS is likelier to be in counts than in any unit.
COUNTS = r"adu|adc(?: ?units?)?|counts?|lsb|bits?"


def stated_factor(unit: str) -> float | None:
    """The millivolts in a unit such as `uV` or `0.01 mV`."""
    size, name = re.split(r"(?![\d.,])", name_key(unit), maxsplit=1)
    factor = MILLIVOLTS.get(name.strip().removesuffix("s"))
    return factor * float(size.replace(",", ".")) if factor and is_number(size) else factor


def unit_correction(leads: Sequence[Channel]) -> float | None:
    """The factor that gives leads, in their stated units or else in mV, a plausible height.

    None for the raw counts of a converter, which are on no known scale.
    """
    excerpts = [lead.load(0, min(lead.samples, round(300 * lead.rate))) for lead in leads]
    heights = [
        _usual_height(values, round(2 * lead.rate)) * (stated_factor(lead.unit) or 1)
        for lead, values in zip(leads, excerpts, strict=True)
    ]
    if not any(heights):
        return 1.0
    height = np.median([each for each in heights if each])
    if stated_factor(leads[0].unit) is None:
        values = excerpts[0][np.isfinite(excerpts[0])]
        unsigned = len(values) and values.min() >= 0 and (values % 1 == 0).all()
        if unsigned or re.fullmatch(COUNTS, name_key(leads[0].unit)):
            return None
    elif PLAUSIBLE[0] / 10 <= height <= PLAUSIBLE[1] * 3:  # a stated unit has the benefit of doubt
        return 1.0
    factors = (f for f in (1.0, 1e-3, 1e3) if PLAUSIBLE[0] <= height * f <= TALLEST_GUESS)
    return next(factors, 1.0 if height * 1e3 < PLAUSIBLE[0] else None)


def _usual_height(values: np.ndarray, size: int) -> float:
    """The median range of blocks that are long enough to hold a beat; 0 for a blank lead."""
    starts = np.arange(0, len(values), max(1, size))
    ranges = np.fmax.reduceat(values, starts) - np.fmin.reduceat(values, starts)
    return float(np.median(ranges[ranges > 0])) if (ranges > 0).any() else 0.0
