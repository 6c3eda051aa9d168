"""Beat detection on the MIT-BIH recordings, beside wfdb's xqrs. `--quick` leaves xqrs out."""

import sys

import numpy as np
import pandas as pd
from common import DATA, print_table
from scipy.signal import resample_poly
from wfdb.processing import compare_annotations, xqrs_detect

from orangecontrib.funcboost.core import codogram, find_beats, read_ecg
from orangecontrib.funcboost.core.ecg.coding import VERDICTS, Coded
from orangecontrib.funcboost.core.files.recordings.reader import read_beat_types
from orangecontrib.funcboost.core.files.recordings.wfdb_records import BEAT_TYPES

RATE = 360
RECORDS = sorted((DATA / "mitdb").glob("*.hea"))


def xqrs(signal, rate):
    with np.errstate(all="ignore"):
        return xqrs_detect(signal, rate, verbose=False) / rate


def ours(signal, rate):
    return find_beats(signal, rate).times


def overwritten(start, stop, value):
    def case(path):
        signal = as_recorded(path)[0]
        signal[round(start * RATE) : round(stop * RATE)] = value
        return signal, RATE, (start, stop)

    return case


def as_recorded(path):
    return read_ecg(path).signal.astype(float), RATE, (0, 0)


def changed(change, rate=RATE):
    return lambda path: (change(as_recorded(path)[0]), rate, (0, 0))


def resampled(rate):
    return changed(lambda signal: resample_poly(signal, rate, RATE, padtype="edge"), rate)


def other_lead(path):
    (lead,) = set(read_ecg(path).leads) - {"MLII"}
    return read_ecg(path, lead).signal.astype(float), RATE, (0, 0)


CASES = {
    "Lead MLII as recorded": as_recorded,
    "The other lead": other_lead,
    "A 30 mV spike of 50 ms": overwritten(60, 60.05, 30),
    "A gap of 10 s": overwritten(60, 70, np.nan),
    "Leads off for the first minute": overwritten(0, 60, 0),
    "In volts": changed(lambda signal: signal / 1000),
    "In microvolts": changed(lambda signal: signal * 1000),
    "White noise of 0.1 mV": changed(lambda x: x + np.random.default_rng(0).normal(0, 0.1, len(x))),
    **{f"At {rate} Hz": resampled(rate) for rate in (128, 250, 500, 1000)},
}


def f1(detect, case):
    """Over all beats of all records, within 150 ms. Beats that the case erased do not count."""
    hits = total = 0
    for path in RECORDS:
        signal, rate, (start, stop) = case(path)
        true, found = read_beat_types(path)[0], detect(signal, rate)
        true = true[(true < start) | (true > stop)]
        if len(found):
            hits += compare_annotations(*((t * 1000).astype(int) for t in (true, found)), 151).tp
        total += len(true) + len(found)
    return f"{2 * hits / total:.3f}"


def ventricular_share():
    """How many of the annotated ventricular beats are kept, and not taken for motion."""
    kept = []
    for path in RECORDS:
        found, (times, types) = ours(*as_recorded(path)[:2]), read_beat_types(path)
        ventricular = times[types == list(BEAT_TYPES).index("ventricular")]
        kept += list(
            found.searchsorted(ventricular - 0.15) < found.searchsorted(ventricular + 0.15)
        )
    return f"{sum(kept):,} of {len(kept):,} ventricular beats are found.\n"


def same_letters(case):
    """Among the records whose beats are as many as before, so that their letters line up."""
    pairs = [
        [codogram(find_beats(*each(path)[:2])) for each in (as_recorded, case)] for path in RECORDS
    ]
    lined_up = [(one, other) for one, other in pairs if len(one) == len(other)]
    same = [a == b for one, other in lined_up for a, b in zip(one, other, strict=True)]
    return len(lined_up), f"{np.mean(same):.1%}"


def verdicts(folder):
    sheet = pd.read_csv(DATA / folder / "diagnoses.csv", dtype=str)
    sheet["verdict"] = [Coded.of_file(DATA / folder / record).verdict for record in sheet.record]
    counts = pd.crosstab(sheet.diagnosis, sheet.verdict).reindex(columns=VERDICTS, fill_value=0)
    return [(f"{folder}: {diagnosis}", *row) for diagnosis, row in counts.iterrows()]


if __name__ == "__main__":
    detectors = [ours] if "--quick" in sys.argv else [ours, xqrs]
    print_table(
        ["F1", *(detect.__name__ for detect in detectors)],
        ([name, *(f1(detect, case) for detect in detectors)] for name, case in CASES.items()),
    )
    print(ventricular_share())
    alike = {"Inverted": changed(np.negative)}
    alike |= {name: CASES[name] for name in ("In volts", "At 128 Hz", "At 1000 Hz")}
    print_table(
        ["Codogram", "Records lined up", "Same letters"],
        [(name, *same_letters(case)) for name, case in alike.items()],
    )
    print_table(["Recordings", *VERDICTS], verdicts("af2017") + verdicts("qtdb"))
