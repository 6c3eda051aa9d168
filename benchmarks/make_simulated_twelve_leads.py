"""Write the simulated twelve-lead cohort that the example workflow opens."""

import csv
from pathlib import Path

import numpy as np

import orangecontrib.funcboost
from orangecontrib.funcboost.core.ecg.simulate_leads import DISEASES, simulate_twelve_leads
from orangecontrib.funcboost.core.files.recordings.leads import STANDARD_LEADS

DATASETS = Path(orangecontrib.funcboost.__file__).parent / "datasets"
PATIENTS, RATE, GAIN = 120, 100, 40  # a byte a sample, in steps of 0.025 mV
STORED = [0, 1, *range(6, 12)]  # the other limb leads follow from I and II
NEW = [
    {"inferior infarction": 0.9},
    {"right bundle branch block": 0.9, "first-degree block": 0.8},
    {"atrial fibrillation": 0.9},
    {},
]


def write(path, diseases, age, sex, seed):
    """A WFDB record in format 80."""
    leads = simulate_twelve_leads(diseases, 10, RATE, seed)[STORED]
    # Clipped so that no byte is a line break, which Git might rewrite.
    counts = np.round(GAIN * leads).clip(-114, 127).astype(int)
    lines = [f"{path.name} {len(counts)} {RATE} {counts.shape[1]}"]
    for lead, row in zip(STORED, counts, strict=True):
        fields = f"{GAIN}/mV 8 0 {row[0]} {row.sum().astype(np.int16)} 0"
        lines.append(f"{path.name}.dat 80 {fields} {STANDARD_LEADS[lead]}")
    lines += [f"# Age: {age}", f"# Sex: {sex}", "# Simulated: this is no patient's ECG.", ""]
    path.parent.mkdir(exist_ok=True)
    path.with_suffix(".hea").write_text("\n".join(lines), encoding="ascii", newline="")
    path.with_suffix(".dat").write_bytes((counts.T + 128).astype(np.uint8).tobytes())


def main():
    random, folder = np.random.default_rng(0), DATASETS / "simulated-twelve-leads"
    rows = [("record", "diagnosis")]
    for number in range(1, PATIENTS + 1):
        age, sex = random.integers(25, 90), random.choice(["female", "male"])
        present = random.random(len(DISEASES)) < 0.21 * age / 57
        present[3] &= not present[4]  # with no P wave there is no PR to be long
        diseases = {name: random.uniform(0.2, 1) for name in np.array(DISEASES)[present]}
        rows.append((f"simulated-{number:03}", "; ".join(diseases) or "healthy"))
        write(folder / rows[-1][0], diseases, age, sex, number)
    with open(folder / "diagnoses.csv", "w", encoding="utf-8", newline="") as sheet:
        csv.writer(sheet, lineterminator="\n").writerows(rows)
    for number, diseases in enumerate(NEW, 1):
        path = DATASETS / "simulated-twelve-leads-new" / f"simulated-new-{number}"
        write(path, diseases, 75 - 6 * number, ["female", "male"][number % 2], 1000 + number)


if __name__ == "__main__":
    main()
