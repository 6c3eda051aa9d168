"""Reading recordings and cohorts, beside wfdb and pandas."""

import os
from ast import literal_eval
from pathlib import Path

import pandas as pd
import wfdb
from common import DATA, cpu_time

from orangecontrib.funcboost.adapters.ecg.tables import import_ecg
from orangecontrib.funcboost.core import read_ecg

PTBXL = Path(os.environ.get("FUNCBOOST_PTBXL", DATA / "ptbxl"))


def peer_import():
    """What a user would write: parse the sheet, and look at each record's header."""
    sheet = pd.read_csv(PTBXL / "ptbxl_database.csv", converters={"scp_codes": literal_eval})
    for name in sheet.filename_lr:
        if (header := PTBXL / f"{name}.hea").exists():
            wfdb.read_header(header)


def rows():
    headers = sorted((DATA / "chapman").glob("*.hea"))
    yield (
        "Twelve leads from WFDB",
        f"{len(headers)} ECGs at 500 Hz",
        cpu_time(lambda: [read_ecg(header).signals() for header in headers]),
        "wfdb",
        cpu_time(lambda: [wfdb.read_record(header, layout="expanded") for header in headers]),
    )
    tables = []
    ours = cpu_time(lambda: tables.append(import_ecg([PTBXL])))
    size = f"{len(tables[0]):,} ECGs"
    yield (
        "Import ECG, with no cache",
        size,
        ours,
        "pandas and wfdb's headers",
        cpu_time(peer_import),
    )
