"""What the benchmarks share: where the public data are, and how tables are printed."""

import os
from pathlib import Path

DATA = Path(os.environ.get("FUNCBOOST_DATA", Path(__file__).parents[2] / "shared" / "data"))


def print_table(header, rows):
    """Print a Markdown table, ready for doc/."""
    for cells in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)
    print()
