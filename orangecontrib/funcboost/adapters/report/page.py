"""All that one subject's page shows."""

from dataclasses import dataclass, replace

import numpy as np
from Orange.data import Table

from ...core import roles
from ...core.ecg.codogram import word_beats
from ...core.ecg.review import Review
from ...core.inputs import Progress, no_progress, part_of
from ..ecg.features import recording_features
from ..ecg.reading import sources
from ..ecg.tables import has_recordings
from ..names import has_role
from ..origins import shared_step
from .course import Course, find_course
from .evidence import Evidence, curve_of, find_evidence
from .results import PatientReports, Subject

MARKED_WORDS = 3


@dataclass
class PatientPage:
    reports: PatientReports
    index: int
    personal: list[str]  # the age and the sex
    review: Review | None = None
    why_no_ecg: str = ""
    explained: int | None = None  # the disease that the evidence is about
    evidence: Evidence | None = None
    course: Course | None = None

    @classmethod
    def of(
        cls,
        reports: PatientReports,
        index: int,
        disease: str = "",
        progress: Progress = no_progress,
    ) -> "PatientPage":
        """The evidence is about `disease`, or else about the likeliest of the positive results."""
        model, subject = reports.model, reports.subjects[index]
        rows, review, why_no_ecg = reports.data[subject.rows], None, ""
        if has_recordings(rows.domain):
            try:
                source = sources(rows[:1], _trained_lead(reports))[0]
                review = Review.of(source, part_of(progress, 0, 0.7))
            except ValueError as error:
                why_no_ecg = str(error)
        page = cls(reports, index, _personal(rows, review), review, why_no_ecg)
        if subject.withheld:
            page.evidence = curve_of(model, rows) if review is None else None
            return page
        progress(0.7)
        page.course = find_course(reports, index)
        return page.about(disease)

    def about(self, disease: str) -> "PatientPage":
        """The same page with the evidence on another disease."""
        reports, explained = self.reports, None
        if self.subject.withheld:
            return self
        model, rows = reports.model, reports.data[self.subject.rows]
        if model.diagnoses:
            ranked = reports.ranked(self.index)
            wanted = [each for each in ranked if model.diagnoses[each] == disease]
            explained = [*wanted, *reports.positives(self.index), *ranked][0]
            if self.course:
                rows = self.course.features[[self.course.decisive[explained]]]
        name = None if explained is None else model.diagnoses[explained]
        return replace(self, explained=explained, evidence=find_evidence(model, rows, name))

    @property
    def subject(self) -> Subject:
        return self.reports.subjects[self.index]

    @property
    def decisive_span(self) -> np.ndarray | None:
        """The start and stop of the window or beat that the evidence comes from."""
        if self.course is None or self.explained is None:
            return None
        return self.course.spans[self.course.decisive[self.explained]]

    def spelled(self) -> list[tuple[str, float, np.ndarray]]:
        """The words that speak most for the result, with their effects and their stretches."""
        if self.review is None or self.evidence is None:
            return []
        positive = self.explained is not None and self.reports.positive[self.index, self.explained]
        agreeing = [each for each in self.evidence.reasons[:4] if (each.effect > 0) == positive]
        words = [reason for reason in agreeing if reason.word][:MARKED_WORDS]
        beats = self.review.lead_beats
        return [(w.word, w.effect, word_beats(beats, w.word)[:, [0, -1]]) for w in words]


def _trained_lead(reports: PatientReports) -> str:
    readers = map(shared_step, recording_features(reports.model.domain))
    leads = [getattr(each, "lead", "") or getattr(each, "trained_lead", "") for each in readers]
    return next(filter(None, leads), "")


def _personal(rows: Table, review: Review | None) -> list[str]:
    """From the table, or else from the file's header."""
    age, sex = (review.recording.age, review.recording.sex) if review else (np.nan, "")
    for var in rows.domain.metas + rows.domain.attributes:
        if var.is_continuous and has_role(var, roles.AGE):
            given = float(rows[0][var])
            age = age if np.isnan(given) else given
        elif not var.is_continuous and has_role(var, roles.SEX):
            sex = roles.sex_of(str(rows[0][var])) or sex
    return [part for part in (f"{age:.0f} years" if np.isfinite(age) else "", sex) if part]
