import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
if hasattr(os, "geteuid") and os.geteuid() == 0:  # WebEngine refuses to start as root
    os.environ["QTWEBENGINE_DISABLE_SANDBOX"] = "1"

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
