"""The twelve-lead analysis against cardiologists: LUDB's intervals, and PTB-XL's axes.

With FUNCBOOST_PTBXL set to all of PTB-XL, it takes a few minutes.
"""

import os
import resource
from pathlib import Path

import numpy as np
import pandas as pd
from common import DATA, print_table

from orangecontrib.funcboost.adapters import cohort_table, heartbeat_table, measurement_table
from orangecontrib.funcboost.adapters.ecg.tables import texts
from orangecontrib.funcboost.core import Selection, analyze_ecg, read_cohort

PTBXL = Path(os.environ.get("FUNCBOOST_PTBXL", DATA / "ptbxl"))
RHYTHMS = {"SR": "Sinus rhythm", "AFIB": "Atrial fibrillation"}
AXES = {
    "ALAD": "Abnormal left",
    "LAD": "Left",
    "MID": "Normal",
    "RAD": "Right",
    "ARAD": "Abnormal right",
}


def interval_errors():
    truth = pd.read_csv(DATA / "ludb" / "intervals.csv", index_col="record")
    found = [analyze_ecg(DATA / "ludb" / f"{name}.hea").measurements for name in truth.index]
    errors = pd.DataFrame(found, truth.index)[truth.columns] - truth
    for half, remainder in {"Held out": 3, "Tuned on": 1}.items():
        chosen = truth.index % 4 == remainder
        for name, error in errors[chosen].items():
            figures = (f"{value:.1f}" for value in (error.abs().mean(), error.mean(), error.std()))
            yield half, name, f"{error.count()} of {truth[name][chosen].count()}", *figures


def ptbxl():
    cohort = cohort_table(read_cohort([PTBXL]), Selection("all statements"))
    beats = heartbeat_table(cohort)
    data = measurement_table(beats)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024  # Linux counts kB
    tables = (beats.X.nbytes + data.X.nbytes) / 2**20
    print(f"Usable: {len(data):,} of {len(cohort):,}")
    print(f"Peak memory: {peak:.0f} MB, of which the two tables take {tables:.0f}\n")
    measured = pd.DataFrame({name: data.get_column(name) for name in ("QRS axis", "PR", *RHYTHMS)})
    measured["report"] = texts(data, "heart_axis")
    measured = measured[np.array(texts(data, "strat_fold")) != "10"]
    rows = []
    for code, name in AXES.items():
        axes = measured["QRS axis"][measured.report == code].dropna()
        if len(axes):
            quantiles = np.quantile((axes + 135) % 360 - 135, [0.5, 0.05, 0.95])
            rows.append([name, f"{len(axes):,}", *(f"{value:.0f}" for value in quantiles)])
    print_table(["Axis in the report", "ECGs", "Median", "5%", "95%"], rows)
    shares = (measured.PR[measured[code] == 1].notna().mean() for code in RHYTHMS)
    print_table(
        ["Rhythm", "Has a PR"], zip(RHYTHMS.values(), map("{:.1%}".format, shares), strict=True)
    )


if __name__ == "__main__":
    header = ["Records", "Interval", "Measured", "Mean error", "Mean difference", "SD"]
    print_table(header, interval_errors())
    ptbxl()
