"""A model's result for each recording or curve of a table."""

import os
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from Orange.base import Model
from Orange.data import ContinuousVariable, Domain, StringVariable, Table

from ...core import roles
from ...core.ecg import columns as names
from ...core.ecg.coding import UNUSABLE
from ...core.ecg.timeline import Timeline
from ...core.inputs import Progress, no_progress, part_of
from ...core.validation.thresholds import highest
from ..base_model import EstimatorModel
from ..diagnosis.any_model import as_estimator_model, prediction_intervals
from ..ecg.features import recording_features, recording_quality
from ..ecg.tables import find_column, has_recordings, numbers, texts
from ..ecg.word_counter import START, STOP, word_counter, word_of
from ..origins import shared_step
from ..patients import patient_column, patient_variable
from ..tables import Mismatch

NOT_ASSESSED = "not assessed"
EMPTY = "All the values that the model needs are missing."
STRANGE = "This is unlike anything that the model learned from, so the model cannot judge it."
# How much is predicted at a time, so that Cancel acts soon.
BATCH_ROWS, BATCH_SECONDS = 5000, 4000


@dataclass
class Subject:
    """What one report is about: a recording with all its beats or windows, or else one row."""

    name: str
    patient: str
    rows: np.ndarray
    quality: str = NOT_ASSESSED
    remark: str = ""  # on the quality
    withheld: str = ""  # why it gets no number
    trained_on: bool = False
    typicality: float = np.nan
    timeline: Timeline | None = None  # of a recording that the model reads window by window


class PatientReports:
    """A model's results for new recordings or curves.

    Parameters
    ----------
    model : Model
        Any model of Orange's or ours. One from Diagnostic Test brings its thresholds.
    data : Table
        Recordings from `import_ecg`, or rows like those that the model learned from. Their
        labels play no part.
    progress : callable, optional
        Called with the share that is done. It may raise, which cancels the work.

    Attributes
    ----------
    subjects : list of Subject
        Each recording or curve, with its name, its quality and why it has no result, if so.
    estimates : ndarray
        A row for each subject, NaN if it has no result. The columns are the probabilities of
        `model.diagnoses`, or else a predicted number and the ends of its 90% interval.
    positive : ndarray
        Subjects by diagnoses, True where the test is positive.
    diseases : list of int
        The columns that are reported: all that the model learned, but the healthy class.
    """

    def __init__(self, model: Model, data: Table, progress: Progress = no_progress):
        self.model = model = as_estimator_model(model)
        self.data = data = _whole_recordings(model, data)
        domain = model.domain
        _check_readable(model, data)
        self.healthy = roles.healthy_class(model.diagnoses)
        if model.validation and model.validation.rule.healthy is not None:
            self.healthy = model.diagnoses[model.validation.rule.healthy]
        implied = self.healthy if domain.class_var else None  # it is what the others leave
        shares = model.class_shares if model.diagnoses else {}
        self.diseases = [
            i for i, name in enumerate(shares) if name != implied and shares[name] != 0
        ]
        self.of_single_beats = domain.class_var and domain.class_var.name == names.BEAT_TYPE

        self.subjects = _subjects(data)
        self.by_row = np.full((len(data), len(model.diagnoses) or 3), np.nan)
        self.estimates = np.full((len(self.subjects), self.by_row.shape[1]), np.nan)
        step = _batch_size(data, len(self.subjects))
        for start in range(0, len(self.subjects), step):
            batch = range(len(self.subjects))[start : start + step]
            progress(done := start / len(self.subjects))
            self._predict(batch, part_of(progress, done, batch.stop / len(self.subjects)))
        self.positive = self.calls(self.estimates)
        if self.of_single_beats:  # a recording has every type that one of its beats has
            by_beat = self.calls(self.by_row)
            self.positive = np.array([by_beat[each.rows].any(axis=0) for each in self.subjects])

    def calls(self, probabilities: np.ndarray) -> np.ndarray:
        """Rows by diagnoses, True where the model calls that diagnosis, as in Predictions."""
        if not self.model.diagnoses:
            return np.zeros((len(probabilities), 0), bool)
        if self.model.validation:
            return self.model.validation.calls(probabilities)
        if self.model.domain.class_var is None:
            return probabilities > 0.5
        return highest(probabilities) & ~np.isnan(probabilities)

    @property
    def thresholds(self) -> np.ndarray:
        """For each diagnosis; NaN where the likeliest of several classes is called."""
        count = len(self.model.diagnoses)
        if validation := self.model.validation:
            return np.where(validation.rule.calls_likeliest, np.nan, validation.thresholds)
        return np.full(count, np.nan if self.model.domain.class_var and count > 2 else 0.5)

    def title(self, disease: int) -> str:
        """Its name in words, where the training data's name for it is a code."""
        targets, name = self.model.domain.class_vars, self.model.diagnoses[disease]
        return str(targets[disease].attributes.get("meaning", name)) if len(targets) > 1 else name

    def positives(self, index: int) -> list[int]:
        """The diseases for which a subject tests positive, the likeliest first."""
        found = [disease for disease in self.ranked(index) if self.positive[index, disease]]
        return [disease for disease in found if self.model.diagnoses[disease] != self.healthy]

    def positive_for(self, index: int) -> str:
        return ", ".join(self.model.diagnoses[disease] for disease in self.positives(index))

    def ranked(self, index: int) -> list[int]:
        return sorted(self.diseases, key=lambda disease: -self.estimates[index, disease])

    def _predict(self, batch: range, progress: Progress) -> None:
        model, subjects = self.model, [self.subjects[index] for index in batch]
        rows = np.concatenate([subject.rows for subject in subjects])
        data = self.data[rows]
        features = model.data_to_model_domain(data)
        if model.diagnoses:
            estimates = self._probabilities(subjects, data, progress)
        else:
            estimates = _numbers(model, features)
        quality = [(NOT_ASSESSED, "")] * len(rows)
        if has_recordings(data.domain) or find_column(data.domain, names.QUALITY):
            quality = recording_quality(data, model.domain)
        strange, known = model.strange(features), model.trained_on(data)
        typicality = model.typicality(features)
        estimates[strange | [verdict == UNUSABLE for verdict, _ in quality]] = np.nan
        self.by_row[rows] = estimates

        ends = np.cumsum([len(subject.rows) for subject in subjects])
        for index, own in zip(batch, np.split(np.arange(len(rows)), ends[:-1]), strict=True):
            subject, usable = self.subjects[index], own[np.isfinite(estimates[own, 0])]
            subject.quality, subject.remark = quality[usable[0] if len(usable) else own[0]]
            subject.trained_on = bool(known[own].any())
            subject.typicality = float(np.median(typicality[own]))
            if len(usable):
                self.estimates[index] = self._overall(subject, rows[usable])
            elif subject.quality == UNUSABLE:
                subject.withheld = subject.remark or "The recording is unusable."
            else:
                subject.withheld = STRANGE if strange[own].any() else EMPTY

    def _probabilities(
        self, subjects: list[Subject], data: Table, progress: Progress
    ) -> np.ndarray:
        """Of each row. Timelines are slow to make, so the subjects keep theirs."""
        probabilities = np.full((len(data), len(self.model.diagnoses)), np.nan)
        reader, rest = window_reader(self.model), np.ones(len(data), bool)
        if reader and has_recordings(data.domain) and len(subjects) == len(data):
            for row, timeline in enumerate(reader.timelines(self.model, data, progress)):
                if timeline is not None and len(timeline.spans) > 1:
                    subjects[row].timeline = timeline
                    probabilities[row], rest[row] = timeline.overall, False
        if rest.any():
            probabilities[rest] = self.model.probabilities(data if rest.all() else data[rest])
        return probabilities

    def _overall(self, subject: Subject, rows: np.ndarray) -> np.ndarray:
        """One result from those of a subject's usable rows."""
        estimates, diagnoses = self.by_row[rows], self.model.diagnoses
        if self.of_single_beats:
            return estimates.max(axis=0)
        if len(rows) == 1 or not diagnoses or not find_column(self.data.domain, names.WINDOW):
            return estimates.mean(axis=0)
        # These windows came counted, with no file to read again.
        spans = np.column_stack([numbers(self.data[rows], name) for name in (START, STOP)])
        if not (timed := np.isfinite(spans).all()):
            spans = np.arange(len(rows))[:, None] + [0.0, 1.0]
        healthy = None if self.healthy is None else diagnoses.index(self.healthy)
        timeline = Timeline(spans, estimates, self.model.domain.class_var is not None, healthy)
        subject.timeline = timeline if timed else None
        return timeline.overall

    def table(self) -> Table:
        """A row for each subject, as Patient Report sends it."""
        texts_by_name = {
            names.RECORD: [each.name for each in self.subjects],
            names.PATIENT: [each.patient for each in self.subjects],
            names.QUALITY: [each.quality for each in self.subjects],
            names.REASON: [each.withheld or each.remark for each in self.subjects],
        }
        if self.model.diagnoses:
            titles = [f"P({self.model.diagnoses[disease]})" for disease in self.diseases]
            values = self.estimates[:, self.diseases]
            texts_by_name["positive for"] = list(map(self.positive_for, range(len(values))))
        else:
            titles, values = ["predicted", "low", "high"], self.estimates
        metas = [
            patient_variable() if name == names.PATIENT else StringVariable(name)
            for name in texts_by_name
        ]
        cells: list[list] = list(texts_by_name.values())
        if np.isfinite(typicality := [each.typicality for each in self.subjects]).any():
            metas.append(ContinuousVariable("typicality", 3))
            cells.append(typicality)
        domain = Domain([ContinuousVariable(title, 3) for title in titles], None, metas)
        table = Table.from_numpy(domain, values, metas=np.array(cells, object).T)
        table.name = "probabilities"
        return table


def window_reader(model: EstimatorModel) -> Any:
    """The step by which a model reads a long recording window by window, if it has one."""
    steps = map(shared_step, recording_features(model.domain))
    return next((step for step in steps if hasattr(step, "timelines")), None)


def _numbers(model: EstimatorModel, features: Table) -> np.ndarray:
    """Rows of a predicted number and, if the model gives one, its interval."""
    predicted = np.where(model.unusable(features), np.nan, model.estimates(features))
    return np.column_stack([predicted, prediction_intervals(model, features)])


def _whole_recordings(model: EstimatorModel, data: Table) -> Table:
    """A row for each recording and no word counts, which may be those of only a part of it."""
    domain, counter, files = data.domain, word_counter(model.domain), texts(data, names.FILE)
    if counter is None or counter.column or not all(map(os.path.isfile, set(files))):
        return data
    if find_column(domain, names.WINDOW):
        data = data[~pd.Series(files).duplicated().to_numpy()]
    words = set(counter.words)
    features = [var for var in domain.attributes if not (word_of(var) or var.name in words)]
    metas = [var for var in domain.metas if var.name not in (names.WINDOW, START, STOP)]
    return data.transform(Domain(features, None, metas))


def _check_readable(model: EstimatorModel, data: Table) -> None:
    given = len(data.domain.attributes) > 2
    if has_recordings(data.domain) and not given and not recording_features(model.domain):
        raise Mismatch(
            "This model does not read recordings by itself. Pass them through Heartbeats, or "
            "through whatever prepared its training data."
        )


def _batch_size(data: Table, subjects: int) -> int:
    """How many subjects are predicted at a time."""
    if has_recordings(data.domain):
        seconds = np.nansum(numbers(data, names.DURATION)) / len(data)
        return max(1, int(BATCH_SECONDS / max(seconds, 10)))
    return max(1, BATCH_ROWS * subjects // len(data))


def _subjects(data: Table) -> list[Subject]:
    domain, patient = data.domain, patient_column(data)
    patients = texts(data, patient.name) if patient else [""] * len(data)
    ids = [var for var in domain.metas if var.is_string and var is not patient]
    named = find_column(domain, names.RECORD) or next(
        (var for var in ids if roles.is_named(var.name, roles.ID, *roles.RECORD)), None
    )
    records = texts(data, named.name) if named else [""] * len(data)
    keys = pd.DataFrame({"record": records, "patient": patients, "file": texts(data, names.FILE)})
    if not any(find_column(domain, name) for name in (names.WINDOW, names.TIME)):
        keys["row"] = np.arange(len(data))
    groups = sorted(keys.groupby(list(keys)).indices.values(), key=min)
    titles = [records[rows[0]] or patients[rows[0]] or f"Row {rows[0] + 1}" for rows in groups]
    totals, seen, subjects = Counter(titles), Counter[str](), []
    for title, rows in zip(titles, groups, strict=True):
        seen[title] += 1
        name = f"{title} ({seen[title]} of {totals[title]})" if totals[title] > 1 else title
        subjects.append(Subject(name, patients[rows[0]], rows))
    return subjects
