"""Long recordings: time in fibrillation, heart failure, and variability beside NeuroKit2."""

import sys

import numpy as np
import wfdb
from common import DATA, print_table
from Orange.classification import LogisticRegressionLearner
from Orange.preprocess import Impute, Normalize

from orangecontrib.funcboost.adapters import (
    DiagnosticTest,
    RegularizedNBLearner,
    codogram_table,
    import_ecg,
    measurement_table,
    timelines,
)
from orangecontrib.funcboost.adapters.ecg.codogram import count_rows
from orangecontrib.funcboost.adapters.ecg.tables import texts
from orangecontrib.funcboost.adapters.ecg.word_counter import code_rows
from orangecontrib.funcboost.core import Coding, normal_intervals, read_ecg, variability
from orangecontrib.funcboost.core.signals.beats import beats_from_intervals

AF = "atrial fibrillation"


def annotated_share(record, seconds):
    """The share of the time up to the last beat that the annotators marked as fibrillation."""
    notes = wfdb.read_annotations(DATA / "afdb" / record, annotator="atr")
    starts = np.minimum(notes.sample / 250, seconds)
    lengths = np.diff(starts, append=seconds)
    return lengths[[note.startswith("(AFIB") for note in notes.aux_note]].sum() / seconds


def fibrillation():
    """A model of af2017's intervals on afdb, as Patient Report applies it."""
    cohort, new = import_ecg([DATA / "af2017"]), import_ecg([DATA / "afdb"])
    records = zip(texts(new, "record"), new.get_column("duration"), strict=True)
    true = 100 * np.array([annotated_share(*record) for record in records])
    lines = []
    for name, left_out in {
        "All four classes": (),
        "AF and normal": ("noisy", "other rhythm"),
    }.items():
        chosen = cohort[~np.isin(texts(cohort, "diagnosis"), left_out)]
        data = count_rows(chosen, code_rows(chosen), Coding(alphabet="intervals")).tables.data
        model = RegularizedNBLearner()(data)
        found = [100 * each.share(model.diagnoses.index(AF)) for each in timelines(model, new)]
        errors = abs(found - true)
        figures = errors.mean(), np.median(errors), errors.max()
        lines.append([name, len(found), *(f"{figure:.1f}" for figure in figures)])
    print_table(["Trained on", "Recordings", "Mean error, points", "Median", "Largest"], lines)


def heart_failure():
    """Diagnostic Test at its defaults on a day of intervals."""
    cohort = import_ecg([DATA / "rr"])
    standardized = LogisticRegressionLearner(preprocessors=[Impute(), Normalize()])
    learners = [standardized, RegularizedNBLearner()]
    for name, table in {"ECG Measurements": measurement_table, "Codogram": codogram_table}.items():
        header, sections = DiagnosticTest(table(cohort)).run(learners).scores.texts()
        print_table([name, *header], ([learner, *rows[0]] for learner, rows in sections))


def beside_neurokit():
    """Five minutes of normal intervals from each day-long list, given to both."""
    import neurokit2

    names = {
        "mean NN": "MeanNN",
    }
    names |= {name: name for name in ("SDNN", "RMSSD", "pNN50", "SD1", "SD2", "LF", "HF")}
    pairs = []
    for path in sorted((DATA / "rr").glob("*.gz")):
        day = normal_intervals(read_ecg(path).beats())
        clean = [part for part in np.array_split(day, len(day) // 400) if np.isfinite(part).all()]
        if not clean:
            continue
        intervals = clean[len(clean) // 2]
        peaks = np.append(0, np.cumsum(1000 * intervals)).round().astype(int)
        ours = variability(beats_from_intervals(np.diff(peaks) / 1000))
        theirs = neurokit2.hrv_time(peaks).iloc[0].to_dict()
        theirs |= neurokit2.hrv_frequency(peaks, normalize=False).iloc[0].to_dict()
        theirs |= neurokit2.hrv_nonlinear(peaks).iloc[0].to_dict()
        pairs.append([(ours[own], theirs[f"HRV_{other}"]) for own, other in names.items()])
    lines = []
    for name, (ours, theirs) in zip(names, np.transpose(pairs, (1, 2, 0)), strict=True):
        errors = abs(ours - theirs) / np.maximum(theirs, 1e-9)
        figures = *np.quantile(errors, [0.5, 0.95]), np.corrcoef(ours, theirs)[0, 1]
        lines.append([name, len(ours), *map(format, figures, (".1%", ".1%", ".3f"))])
    print_table(["Measure", "Lists", "Median difference", "95th percentile", "Correlation"], lines)


if __name__ == "__main__":
    parts = {"fibrillation": fibrillation, "heart-failure": heart_failure, "peer": beside_neurokit}
    for part in sys.argv[1:] or ["fibrillation", "heart-failure"]:
        parts[part]()
