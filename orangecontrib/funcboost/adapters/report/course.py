"""How a result runs along a recording that the model read window by window, or beat by beat."""

from dataclasses import dataclass

import numpy as np
from Orange.data import Table

from ...core.ecg import columns as names
from ...core.ecg.timeline import Timeline
from ..ecg.features import recording_features
from ..ecg.tables import has_recordings, numbers
from ..ecg.word_counter import START
from ..origins import shared_step
from .results import PatientReports

BEAT = -0.3, 0.5  # seconds around a QRS that are its beat


@dataclass
class Course:
    """The dictionaries are by the model's number for a disease."""

    spans: np.ndarray  # the start and stop of each window or beat
    probabilities: np.ndarray  # a row for each span
    features: Table  # a row for each span
    episodes: dict[int, np.ndarray]
    shares: dict[int, float]
    decisive: dict[int, int]  # the span to show as evidence
    of_beats: bool


def find_course(reports: PatientReports, index: int) -> Course | None:
    """None if the model gives a recording one result only."""
    rows, data = reports.subjects[index].rows, reports.data
    model = reports.model
    steps = map(shared_step, recording_features(model.domain))
    reader = next((step for step in steps if hasattr(step, "timelines")), None)
    rows = rows[np.isfinite(reports.by_row[rows, 0])]
    features = data[rows]
    if not model.diagnoses:
        return None
    if np.isfinite(numbers(features, names.TIME)).all() and has_recordings(data.domain):
        return _course_of_beats(reports, rows)
    timeline = None
    if np.isfinite(numbers(features, START)).all():
        timeline = reports.timeline_of_rows(rows)
    elif reader and has_recordings(data.domain):
        (timeline,) = reader.timelines(model, features[:1])
        features = reader.windows(model.domain, features[:1]) if timeline else features
    if timeline is None:
        return None
    return Course(
        timeline.spans,
        timeline.probabilities,
        features,
        {disease: timeline.episodes(disease) for disease in reports.diseases},
        {disease: timeline.share(disease) for disease in reports.diseases},
        {disease: _typical_window(timeline, disease) for disease in reports.diseases},
        of_beats=False,
    )


def _typical_window(timeline: Timeline, disease: int) -> int:
    """A middling window of the longest episode. The likeliest of thousands is often an artifact."""
    episodes = timeline.episodes(disease)
    if not len(episodes):
        return timeline.decisive(disease)
    start, stop = episodes[np.diff(episodes).argmax()]
    inside = np.flatnonzero((timeline.spans[:, 0] >= start) & (timeline.spans[:, 1] <= stop))
    return inside[timeline.probabilities[inside, disease].argsort()[len(inside) // 2]]


def _course_of_beats(reports: PatientReports, rows: np.ndarray) -> Course:
    rows = rows[numbers(reports.data[rows], names.TIME).argsort()]
    beats, probabilities = reports.data[rows], reports.by_row[rows]
    spans, called = numbers(beats, names.TIME)[:, None] + BEAT, reports.calls(probabilities)
    return Course(
        spans,
        probabilities,
        beats,
        {disease: spans[called[:, disease]] for disease in reports.diseases},
        {disease: called[:, disease].mean() for disease in reports.diseases},
        {disease: probabilities[:, disease].argmax() for disease in reports.diseases},
        of_beats=True,
    )
