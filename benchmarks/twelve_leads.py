"""The twelve-lead analysis against cardiologists: LUDB's intervals, and PTB-XL's axes.

With FUNCBOOST_PTBXL set to all of PTB-XL, it takes a few minutes.
"""

import os
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from common import DATA, print_table

from orangecontrib.funcboost.core.ecg.analysis import analyze_ecg, analyze_recording
from orangecontrib.funcboost.core.ecg.batch import Source, process_sources

PTBXL = Path(os.environ.get("FUNCBOOST_PTBXL", DATA / "ptbxl"))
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
    sheet = pd.read_csv(PTBXL / "ptbxl_database.csv")
    sheet.index = [str(PTBXL / f"{name}.hea") for name in sheet.filename_lr]
    sources = [Source(path) for path in sheet.index if os.path.exists(path)]
    results = process_sources(partial(analyze_recording, leads=None), sources, 10)
    found = {
        source.path: [result.measurements[name] for name in ("QRS axis", "PR")]
        for source, result in results
        if not isinstance(result, str)
    }
    print(f"Usable: {len(found):,} of {len(sources):,}\n")
    measured = pd.DataFrame.from_dict(found, "index", columns=["axis", "PR"]).join(sheet)
    measured = measured[measured.strat_fold < 10]
    rows = []
    for code, name in AXES.items():
        axes = measured.axis[measured.heart_axis == code].dropna()
        if len(axes):
            quantiles = np.quantile((axes + 135) % 360 - 135, [0.5, 0.05, 0.95])
            rows.append([name, f"{len(axes):,}", *(f"{value:.0f}" for value in quantiles)])
    print_table(["Axis in the report", "ECGs", "Median", "5%", "95%"], rows)
    rhythms = {"Sinus rhythm": "'SR'", "Atrial fibrillation": "'AFIB'"}
    shares = {
        name: measured.PR[measured.scp_codes.str.contains(code)].notna().mean()
        for name, code in rhythms.items()
    }
    print_table(["Rhythm", "Has a PR"], [(name, f"{share:.1%}") for name, share in shares.items()])


if __name__ == "__main__":
    header = ["Records", "Interval", "Measured", "Mean error", "Mean difference", "SD"]
    print_table(header, interval_errors())
    ptbxl()
