"""What a model says about new recordings, and how far that can be trusted."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from Orange.base import Model
from Orange.classification import CalibratedClassifier
from Orange.data import ContinuousVariable, Domain, StringVariable, Table

from ...core.bayes.features import dense
from ...core.ecg import columns as names
from ...core.ecg.coding import UNUSABLE
from ...core.inputs import Progress, no_progress
from ...core.roles import healthy_class
from ..bayes import RegularizedNBModel
from ..bayes_tables import diagnosis_names, disease_probabilities, require_columns
from ..counts import row_totals
from ..ecg.codogram import beats_read, recording_quality
from ..ecg.tables import find_column, has_recordings, texts
from ..estimators import EstimatorModel
from ..models import CurveModel
from ..tables import Mismatch, patient_ids, patient_variable

NOT_ASSESSED = "not assessed"
REASONS_SHOWN = 5


class Recording(NamedTuple):
    name: str
    patient: str
    quality: str
    remark: str
    rows: np.ndarray  # its usable beats or windows; none if it is unusable


class Reason(NamedTuple):
    feature: str
    value: float
    log_odds: float  # what the feature adds


class PatientReports:
    """`probabilities` has a row for each of `recordings`, NaN for an unusable one, and a column for
    each of `diseases`. A recording with several rows gets their mean.
    """

    def __init__(self, model: Model, data: Table, progress: Progress = no_progress):
        if not model.domain.class_vars or not all(v.is_discrete for v in model.domain.class_vars):
            raise ValueError("The model must predict a diagnosis, not a number.")
        self.model = model
        self.bayes = model.estimator if isinstance(model, RegularizedNBModel) else None
        self.classes = model.class_names if self.bayes else diagnosis_names(model.domain)
        self.healthy = healthy_class(self.classes) if model.domain.class_var else None
        if self.bayes and model.domain.class_var and self.healthy is None:
            self.healthy = model.reference_name if self.bayes.reference is not None else None
        self.diseases = [name for name in self.classes if name != self.healthy]

        self.beats_read = beats_read(model.domain)
        self._features, quality = _features_and_quality(model, data, progress)
        self.recordings = _recordings(data, quality)
        usable = np.concatenate([recording.rows for recording in self.recordings])
        columns = list(map(diagnosis_names(model.domain).index, self.diseases))
        by_row = np.empty((len(data), len(columns)))
        if len(usable):
            by_row[usable] = disease_probabilities(model, self._features[usable])[:, columns]
        self.probabilities = np.full((len(self.recordings), len(columns)), np.nan)
        for means, recording in zip(self.probabilities, self.recordings, strict=True):
            if len(recording.rows):
                means[:] = by_row[recording.rows].mean(axis=0)

    @property
    def calibrated(self) -> bool:
        if self.bayes:
            return self.bayes.fitted.calibration is not None
        return isinstance(self.model, CalibratedClassifier)

    def compared_with(self, disease: str) -> list[str]:
        """Who else was in the training cohort."""
        others = [name for name in self.classes if name != disease]
        return others if self.model.domain.class_var else ["healthy", *others]

    def cohort_share(self, disease: str) -> float | None:
        """How common the disease was in training, if the model remembers."""
        return self.bayes.fitted.class_shares[self.classes.index(disease)] if self.bayes else None

    def reasons(self, recording: Recording) -> dict[str, tuple[list[Reason], list[Reason]]]:
        """The features that speak most for each disease, and against it. Only naive Bayes tells."""
        if self.bayes is None:
            return {}
        rows = self._features[recording.rows]
        evidence = self.bayes.evidence(rows.X, row_totals(rows)).mean(axis=0)
        values, features = dense(rows.X).mean(axis=0), self.model.domain.attributes

        def strongest(terms: np.ndarray, sign: int) -> list[Reason]:
            best = np.argsort(-sign * terms, kind="stable")[:REASONS_SHOWN]
            return [
                Reason(features[j].name, values[j], terms[j]) for j in best if sign * terms[j] > 0
            ]

        return {
            name: (strongest(terms, 1), strongest(terms, -1))
            for name, terms in zip(self.classes, evidence, strict=True)
        }

    def table(self) -> Table:
        columns = [ContinuousVariable(f"P({disease})", 3) for disease in self.diseases]
        metas = [StringVariable(names.RECORD), patient_variable()]
        metas += map(StringVariable, (names.QUALITY, names.REASON))
        described = np.array([recording[:4] for recording in self.recordings], object)
        table = Table.from_numpy(Domain(columns, None, metas), self.probabilities, metas=described)
        table.name = "probabilities"
        return table


def _features_and_quality(
    model: Model, data: Table, progress: Progress
) -> tuple[Table, list[tuple[str, str]]]:
    """The data as the model reads it, and each row's verdict with its reason."""
    domain, wanted = data.domain, model.original_domain.attributes
    to_code = has_recordings(domain) and not any(var in domain for var in wanted)
    if (
        isinstance(model, CurveModel)
        and len(domain.attributes) < 2
        and to_code
        and not wanted[0].compute_value
    ):
        raise Mismatch("This model reads single beats. Pass the recordings through Heartbeats.")
    ours = isinstance(model, EstimatorModel)
    if not ours:
        require_columns(domain, wanted)
    # Recordings are read a few at a time, so that the work can be cancelled.
    step, parts, quality = 1 + len(data) // 200 if to_code else len(data), [], []
    for start in range(0, len(data), step):
        progress(start / len(data))
        rows = data[start : start + step]
        parts.append(
            model.data_to_model_domain(rows) if ours else rows.transform(model.original_domain)
        )
        quality += recording_quality(rows, model.domain)
    features = Table.concatenate(parts) if len(parts) > 1 else parts[0]
    if not has_recordings(domain) and find_column(domain, names.QUALITY) is None:
        quality = [each if each[0] == UNUSABLE else (NOT_ASSESSED, "") for each in quality]
    return features, quality


def _recordings(data: Table, quality: list[tuple[str, str]]) -> list[Recording]:
    """Rows that name the same record of the same patient are one recording."""
    ids = patient_ids(data)
    patients = [""] * len(data) if ids is None else [each or "" for each in ids]
    records = texts(data, names.RECORD)
    titles = [
        record or patient or f"Row {row + 1}"
        for row, (record, patient) in enumerate(zip(records, patients, strict=True))
    ]
    keys = pd.DataFrame({"title": titles, "patient": patients, "file": texts(data, names.FILE)})
    empty = np.zeros(len(data), bool)
    if data.domain.attributes and not data.is_sparse() and not has_recordings(data.domain):
        empty = np.isnan(data.X).all(axis=1)
    found = []
    for rows in sorted(keys.groupby(list(keys)).indices.values(), key=min):
        usable = np.array([r for r in rows if quality[r][0] != UNUSABLE and not empty[r]], int)
        verdict, remark = quality[usable[0] if len(usable) else rows[0]]
        if not len(usable) and verdict != UNUSABLE:
            verdict, remark = UNUSABLE, "All its values are missing."
        found.append(Recording(titles[rows[0]], patients[rows[0]], verdict, remark, usable))
    return found
