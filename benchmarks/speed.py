"""Every feature's time beside its peer's. Name areas to run only those."""

import subprocess
import sys
from importlib import import_module
from pathlib import Path

from common import print_table

AREAS = sorted(
    path.stem.removeprefix("speed_") for path in Path(__file__).parent.glob("speed_*.py")
)


def line(feature, size, ours, peer, theirs):
    beside = [peer, f"{theirs:.3g}", f"{theirs / ours:.3g}"] if peer else [""] * 3
    return feature, size, f"{ours:.3g}", *beside


if __name__ == "__main__":
    areas = sys.argv[1:] or AREAS
    if len(areas) > 1:  # each in a process of its own, free of the last one's memory and windows
        for area in areas:
            subprocess.run([sys.executable, __file__, area], check=True)
    else:
        rows = import_module(f"speed_{areas[0]}").rows()
        header = ["Feature", "Size", "Seconds", "Beside", "Its seconds", "Ratio"]
        print_table(header, (line(*row) for row in rows))
