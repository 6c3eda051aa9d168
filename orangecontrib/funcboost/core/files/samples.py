"""The curves that come with the add-on. datasets/CREDITS.md says where they are from."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..curves.axis import Axis
from ..curves.simulate import brownian_bridges
from .curves import Curves, read_curves

SAMPLES = {
    "tecator": "Tecator meat spectra",
    "growth": "Berkeley growth study",
    "bridges": "Brownian bridges (simulated)",
}
CREDITS = {
    "tecator": "Tecator Infratec analyzer; Borggaard and Thodberg 1992. Without repeated spectra.",
    "growth": "Tuddenham and Snyder 1954; from the R package fda.",
    "bridges": "Simulated. On average, no classifier can be right more often than 75.6%.",
}
_AXES = {
    "tecator": Axis("Wavelength", "nm", value_unit="absorbance"),
    "growth": Axis("Age", "years", value_unit="cm"),
}


def read_sample(name: str, class_column: str | None = None, **options: Any) -> Curves:
    """Read curves that come with the add-on.

    Parameters
    ----------
    name : {"tecator", "growth"}
    class_column : str, optional
        The column to predict. Tecator's "fat" is a number.
    **options
        As for `read_curves`.
    """
    path = Path(__file__).parents[2] / "datasets" / f"{name}.csv"
    return replace(read_curves(path, class_column=class_column, **options), axis=_AXES[name])


def simulated_bridges(count: int, seed: int) -> Curves:
    values, classes = brownian_bridges(count, seed=seed)
    labels = np.array(["level", "arched"], dtype=object)[classes]
    grid = np.linspace(0, 1, values.shape[1])
    return Curves(values, grid, labels, pd.DataFrame(index=range(count)), class_column="class")
