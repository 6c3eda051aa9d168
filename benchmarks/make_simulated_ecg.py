"""Write the simulated ECG cohort that the example workflows open."""

import csv

from edfio import Edf, EdfSignal

from orangecontrib.funcboost.core.ecg.simulate import RHYTHMS, simulate_ecg
from orangecontrib.funcboost.core.files.ecg_folder import SIMULATED

RATE, SECONDS, PATIENTS = 128, 50, 10  # patients a rhythm


def write(path, rhythm, seed):
    signal = simulate_ecg(rhythm, SECONDS, RATE, seed)[0]
    # Steps of 0.02 mV, so that the files compress well.
    ranges = {"physical_range": (-2.54, 2.54), "digital_range": (-127, 127)}
    lead = EdfSignal(signal.clip(-2.5, 2.5), RATE, label="II", physical_dimension="mV", **ranges)
    path.parent.mkdir(exist_ok=True)
    Edf([lead]).write(path)


def main():
    rows = []
    for number, rhythm in enumerate(RHYTHMS * PATIENTS, 1):
        rows.append((f"simulated-{number:02}", rhythm))
        write(SIMULATED["cohort"] / f"{rows[-1][0]}.edf", rhythm, number)
    with open(SIMULATED["cohort"] / "diagnoses.csv", "w", encoding="utf-8", newline="") as sheet:
        csv.writer(sheet, lineterminator="\n").writerows([("record", "diagnosis"), *rows])
    for number, rhythm in enumerate(reversed(RHYTHMS), 1):
        write(SIMULATED["new"] / f"simulated-new-{number}.edf", rhythm, 1000 + number)


if __name__ == "__main__":
    main()
