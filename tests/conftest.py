import os
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest
from hypothesis import settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
if hasattr(os, "geteuid") and os.geteuid() == 0:  # WebEngine refuses to start as root
    os.environ["QTWEBENGINE_DISABLE_SANDBOX"] = "1"

_cache = TemporaryDirectory()  # in place of the user's own
os.environ["FUNCBOOST_CACHE"] = _cache.name

settings.register_profile("quick", derandomize=True, max_examples=25, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def public_data():
    """The folder of public data sets, which are not part of the repository."""
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("FUNCBOOST_DATA", default))
    if not folder.is_dir():
        pytest.skip("the public data sets are absent; see doc/data.md")
    return folder


@pytest.fixture(scope="session")
def curve_table():
    """Makes simulated curves on a grid: class "bump" has a bump at 0.6 of the range 0 to 10."""
    from Orange.data import DiscreteVariable, Domain, Table

    from orangecontrib.funcboost.adapters.tables import curve_columns

    def make(grid=None, rows=40, channels=None, seed=0):
        grid = np.linspace(0, 10, 30) if grid is None else np.asarray(grid, dtype=float)
        rng = np.random.default_rng(seed)
        y = np.arange(rows) % 2
        curves = [
            rng.normal(0, 0.3, (rows, 1)) * np.sin(grid + shift)
            + np.outer(y + rng.normal(0, 0.2, rows), np.exp(-((grid - 6) ** 2)))
            for shift in range(len(channels or [""]))
        ]
        domain = Domain(curve_columns(grid, channels), DiscreteVariable("kind", ("flat", "bump")))
        return Table.from_numpy(domain, np.hstack(curves), y)

    return make
