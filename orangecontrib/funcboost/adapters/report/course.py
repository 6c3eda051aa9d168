"""How a result runs along a recording that the model read window by window, or beat by beat."""

from dataclasses import dataclass

import numpy as np
from Orange.data import Table

from ...core.ecg import columns as names
from ...core.ecg.timeline import BEGINS, Timeline
from ..ecg.tables import has_recordings, numbers
from .results import PatientReports, window_reader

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
    subject, model = reports.subjects[index], reports.model
    rows = subject.rows[np.isfinite(reports.by_row[subject.rows, 0])]
    features, timeline = reports.data[rows], subject.timeline
    if timeline is None:
        timed = np.isfinite(numbers(features, names.TIME)).all()
        of_beats = timed and has_recordings(features.domain)
        return _course_of_beats(reports, rows) if of_beats and model.diagnoses else None
    if len(rows) == 1:
        features = window_reader(model).windows(model.domain, features)
    # A test with a low threshold can be positive below the usual level of an episode.
    levels = np.where(reports.positive[index], timeline.peaks.clip(max=BEGINS), BEGINS)
    episodes = {
        disease: timeline.episodes(disease, levels[disease]) for disease in reports.diseases
    }
    return Course(
        timeline.spans,
        timeline.probabilities,
        features,
        episodes,
        {disease: timeline.share(disease, levels[disease]) for disease in episodes},
        {disease: _typical_window(timeline, disease, own) for disease, own in episodes.items()},
        of_beats=False,
    )


def _typical_window(timeline: Timeline, disease: int, episodes: np.ndarray) -> int:
    """A middling window of the longest episode. The likeliest of thousands is often an artifact."""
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
