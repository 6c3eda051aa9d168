"""What the benchmarks share: where the public data are, a stopwatch, and printed tables."""

import os
import time
from itertools import chain
from pathlib import Path

DATA = Path(os.environ.get("FUNCBOOST_DATA", Path(__file__).parents[2] / "shared" / "data"))


def print_table(header, rows):
    """Print a Markdown table, ready for doc/."""
    for cells in chain([header, ["---"] * len(header)], rows):
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)
    print()


def cpu_time(work, repeats=3):
    """The least CPU time of a few runs, in seconds. Slow work runs once."""
    times = []
    while len(times) < repeats and sum(times) < 3:
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)
