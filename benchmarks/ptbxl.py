"""LogitBoost at its defaults on all of PTB-XL, and from there on another hospital's ECGs.

FUNCBOOST_PTBXL names the folder as it is downloaded. Folds 1 to 8 are learned from. Fold 9 is
scored, unless `--fold 10` is given, which is for finished builds only.
"""

import argparse
import ast
import os
import re
import time
from pathlib import Path

import numpy as np
import pandas as pd
from common import DATA, print_table
from joblib import Memory, Parallel, delayed

from orangecontrib.funcboost.core import LogitBoost
from orangecontrib.funcboost.core.ecg.analysis import analyze_ecg
from orangecontrib.funcboost.core.validation.auc import patient_auc
from orangecontrib.funcboost.core.validation.intervals import Statistic

# The best network of Strodthoff et al. 2021 on fold 10.
NETWORKS = {"superclasses": 0.930, "subclasses": 0.930, "rhythms": 0.957, "statements": 0.925}
# PTB-XL's statements, and the SNOMED codes in the other hospital's headers.
IN_BOTH = {
    "fibrillation": ({"AFIB"}, {"164889003"}),
    "right bundle branch block": ({"CRBBB"}, {"59118001"}),
    "left bundle branch block": ({"CLBBB"}, {"164909002"}),
    "first-degree block": ({"1AVB"}, {"270492004"}),
    "left hypertrophy": ({"LVH", "VCLVH"}, {"55827005", "164873001"}),
    "ventricular beats": ({"PVC"}, {"17338001"}),
    "T-wave changes": ({"NDT", "NT_", "TAB_", "LOWT", "INVT"}, {"164934002", "59931005"}),
}


def beat_and_columns(path):
    try:
        found = analyze_ecg(path)
    except ValueError:
        return None
    columns = [*found.measurements.values(), found.age, {"male": 0, "female": 1}.get(found.sex)]
    return found.median_beat.astype(np.float32), np.array(columns, dtype=np.float32)


def analyzed(paths):
    """Which recordings are usable, with their median beats and their measurements, age and sex."""
    found = Parallel(-1)(map(delayed(beat_and_columns), paths))
    beats, columns = zip(*filter(None, found), strict=True)
    return np.array([each is not None for each in found]), np.array(beats), np.array(columns)


def having(codes, groups):
    """A 0/1 column for each group of codes."""
    return np.array([[not group.isdisjoint(own) for group in groups] for own in codes]) * 1


def task_groups(folder):
    statements = pd.read_csv(folder / "scp_statements.csv", index_col=0)
    code = statements.index.to_series()
    names = {
        "superclasses": statements.diagnostic_class,
        "subclasses": statements.diagnostic_subclass,
        "rhythms": code.where(statements.rhythm == 1),
        "statements": code,
    }
    return {task: list(code.groupby(name).agg(set)) for task, name in names.items()}


def macro_auc(truth, probabilities, patients):
    """With its 95% interval by patient."""
    patients = pd.factorize(patients)[0]
    pairs = zip(probabilities.T, truth.T > 0, strict=True)
    areas = [patient_auc(p, had, patients, patients.max() + 1) for p, had in pairs if had.any()]
    return "{:.3f} ({:.3f} to {:.3f})".format(*Statistic.average(areas).as_share())


class Benchmark:
    def __init__(self, folder, cache):
        self.analyzed, self.groups = Memory(cache, verbose=0).cache(analyzed), task_groups(folder)
        sheet = pd.read_csv(folder / "ptbxl_database.csv")
        paths = [f"{folder / name}.hea" for name in sheet.filename_lr]
        usable, self.beats, self.columns = self.analyzed(paths)
        print(f"{usable.sum():,} of {len(usable):,} recordings are usable.\n")
        sheet = sheet[usable]
        self.columns[:, -2:] = np.column_stack([sheet.age.clip(upper=90), sheet.sex])
        self.codes = [ast.literal_eval(text) for text in sheet.scp_codes]
        self.folds, self.patients = sheet.strat_fold.to_numpy(), sheet.patient_id.to_numpy()

    def fit(self, truth, rows):
        beside = {"groups": self.patients[rows], "extra": self.columns[rows]}
        return LogitBoost().fit(self.beats[rows], truth[rows], **beside)

    def task(self, name, fold):
        """A statement counts whatever its likelihood. Recordings with none are left out."""
        truth, start = having(self.codes, self.groups[name]), time.process_time()
        model = self.fit(truth, truth.any(axis=1) & (self.folds <= 8))
        seconds, test = time.process_time() - start, truth.any(axis=1) & (self.folds == fold)
        probabilities = model.predict_proba(self.beats[test], self.columns[test])
        area = macro_auc(truth[test], probabilities, self.patients[test])
        shares = model.summary()["Kinds of term"]
        return f"{truth.shape[1]} {name}", area, f"{NETWORKS[name]:.3f}", shares, f"{seconds:.0f}"

    def other_hospital(self):
        ours, theirs = zip(*IN_BOTH.values(), strict=True)
        paths = sorted((DATA / "chapman").glob("*.hea"))
        usable, beats, columns = self.analyzed(paths)
        codes = [re.search(r"Dx: *(\S+)", path.read_text())[1].split(",") for path in paths]
        truth, learned = having(codes, theirs)[usable], having(self.codes, ours)
        everyone = np.flatnonzero(self.folds <= 8)
        for rows in np.random.default_rng(0).choice(everyone, 2000, replace=False), everyone:
            probabilities = self.fit(learned, rows).predict_proba(beats, columns)
            area = macro_auc(truth, probabilities, np.arange(len(truth)))
            yield f"{len(rows):,}", len(truth), area


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=[*NETWORKS, "chapman"])
    parser.add_argument("--fold", type=int, choices=[9, 10], default=9)
    parser.add_argument("--cache", help="a folder that keeps the analysis between runs")
    arguments = parser.parse_args()
    benchmark = Benchmark(Path(os.environ["FUNCBOOST_PTBXL"]), arguments.cache)
    print_table(
        [f"Fold {arguments.fold}", "Macro AUC", "Best network", "Kinds of term", "CPU s to fit"],
        (benchmark.task(name, arguments.fold) for name in arguments.parts if name in NETWORKS),
    )
    if "chapman" in arguments.parts:
        print_table(["Training ECGs", "Tested", "Macro AUC"], benchmark.other_hospital())
