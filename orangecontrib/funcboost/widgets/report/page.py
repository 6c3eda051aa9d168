"""The layout of a page, its heading and its notes. Sizes are in millimeters."""

from collections.abc import Sequence
from math import ceil
from os import PathLike, fspath
from pathlib import PurePath

from AnyQt.QtCore import QLineF, QMarginsF, QRectF, QSaveFile
from AnyQt.QtGui import QPageLayout, QPageSize, QPainter, QPdfWriter

from ...adapters.report.page import PatientPage
from ...adapters.report.results import NOT_ASSESSED, PatientReports
from ...core.ecg.coding import GOOD
from ...core.inputs import Progress, no_progress, part_of
from ..plots.drawing import FAINT, INK, RIGHT, Drawing
from ..plots.ecg_paper import SHEET_WIDTH, duration_text
from . import results
from .reasons import draw_reasons, reasons_height
from .signal import draw_signal
from .timeline import draw_timeline, timeline_height

PAGE = QRectF(0, 0, 297, 210)  # A4 on its side, which takes ten seconds at 25 mm/s
BODY = QRectF((PAGE.width() - SHEET_WIDTH) / 2, 28, SHEET_WIDTH, 169)
RESULTS_WIDTH, GAP = 152, 3
FIRST_ROWS, FURTHER_ROWS = 23, 48  # diseases on the first page, and on each further one

UNUSUAL = 0.05  # the typicality below which the page says so

RESEARCH_ONLY = "For research only. This is not a diagnosis, and not a medical device."
NOT_EXCLUDED = "Conditions that are not listed here are not excluded."
COHORT_MIX = (
    "The probabilities assume the training cohort's mix: where a condition is rarer than it was "
    "there, they are too high, and a positive result is right less often."
)
UNCALIBRATED = "These probabilities are as the learner gives them, and may not be calibrated."
TRAINED_ON = "The model learned from this, so the result flatters it."


def page_count(page: PatientPage) -> int:
    diseases = 0 if page.subject.withheld else len(page.reports.diseases)
    return 1 + ceil(max(0, diseases - FIRST_ROWS) / FURTHER_ROWS)


def draw_page(drawing: Drawing, page: PatientPage, number: int = 0) -> None:
    _draw_heading(drawing, page, number)
    _draw_notes(drawing, page)
    ranked = page.reports.ranked(page.index)
    if number:
        rest = ranked[FIRST_ROWS + (number - 1) * FURTHER_ROWS :][:FURTHER_ROWS]
        box = QRectF(BODY.left(), BODY.top(), RESULTS_WIDTH, BODY.height())
        results.draw_table(drawing, box, page, rest)
        return
    height = max(results.results_height(page, FIRST_ROWS), reasons_height(page))
    left = QRectF(BODY.left(), BODY.top(), RESULTS_WIDTH, height)
    results.draw_results(drawing, left, page, ranked[:FIRST_ROWS])
    right = QRectF(
        left.right() + 2 * GAP, BODY.top(), BODY.width() - RESULTS_WIDTH - 2 * GAP, height
    )
    draw_reasons(drawing, right, page)
    rest = BODY.adjusted(0, height + GAP, 0, 0)
    if height := timeline_height(page):
        draw_timeline(drawing, QRectF(rest.left(), rest.top(), rest.width(), height), page)
        rest.adjust(0, height + GAP, 0, 0)
    draw_signal(drawing, rest, page)


def _line(top: float, height: float) -> QRectF:
    return QRectF(BODY.left(), top, BODY.width(), height)


def _draw_heading(drawing: Drawing, page: PatientPage, number: int) -> None:
    subject, review = page.subject, page.review
    title = _line(8, 7).adjusted(0, 0, -90, 0)
    used = drawing.text(title, subject.name, 5, bold=True)
    facts = list(page.personal)
    # With no ids, a patient is named after the file, or the page after the patient.
    if subject.patient and subject.name.split(" (")[0] not in (
        subject.patient,
        PurePath(subject.patient).stem,
    ):
        facts.insert(0, f"patient {subject.patient}")
    drawing.text(title.adjusted(used + 5, 1, 0, 0), ", ".join(facts), 3.4)
    corner = _line(8, 3.5).adjusted(BODY.width() - 88, 0, 0, 0)
    count = page_count(page)
    numbered = f", page {number + 1} of {count}" if count > 1 else ""
    drawing.text(corner, f"For research only{numbered}", bold=True, align=RIGHT)
    model = f"Model: {page.reports.model.name}"
    drawing.text(corner.translated(0, 3.7), model, color=FAINT, align=RIGHT)

    line = _line(15.5, 4.5)
    if review:
        leads = len(review.recording.ecg_leads)
        kind = {0: "RR intervals", 1: "One lead"}.get(leads, f"{leads} leads")
        beats = review.joint_beats
        about = f"{kind}, {duration_text(beats.duration)}, {len(beats):,} beats."
        line.adjust(drawing.text(line, about, color=FAINT) + 2, 0, 0, 0)
    if subject.quality != NOT_ASSESSED:
        remark = "" if subject.withheld else subject.remark  # which then stands below
        quality = f"Signal quality: {subject.quality}. {remark}"
        color = FAINT if subject.quality == GOOD else results.POSITIVE
        line.adjust(drawing.text(line, quality, color=color) + 2, 0, 0, 0)
    if subject.trained_on:
        drawing.text(line, TRAINED_ON, color=results.POSITIVE)
    elif subject.typicality < UNUSUAL and not subject.withheld:
        share = results.fine_percent(subject.typicality)
        drawing.text(line, f"Unusual: only {share} of the training curves lay as far out.")

    line = _line(20.3, 5)
    for measurement in review.measurements if review else ():
        name = measurement.name.replace("heart", "Heart")
        line.adjust(drawing.text(line, name, color=FAINT) + 1.2, 0, 0, 0)
        line.adjust(drawing.text(line, measurement.text, bold=True) + 3.5, 0, 0, 0)
    drawing.line(QLineF(BODY.left(), 26.3, BODY.right(), 26.3), INK, 0.3)


def _draw_notes(drawing: Drawing, page: PatientPage) -> None:
    model, notes = page.reports.model, [RESEARCH_ONLY]
    if model.diagnoses and not page.subject.withheld:
        notes += [NOT_EXCLUDED, COHORT_MIX]
        if not model.calibrated:
            notes.append(UNCALIBRATED)
    drawing.paragraph(_line(BODY.bottom() + 1, 8), " ".join(notes), 2.3, FAINT)


def save_pdf(
    path: str | PathLike,
    reports: PatientReports,
    subjects: Sequence[int],
    disease: str = "",
    progress: Progress = no_progress,
) -> None:
    """The subjects' pages in one file, which replaces an older one only once it is whole."""
    file = QSaveFile(fspath(path))
    if not file.open(QSaveFile.WriteOnly):
        raise ValueError(f"{fspath(path)} cannot be written: {file.errorString()}.")
    writer = QPdfWriter(file)
    writer.setTitle("Patient Report")
    writer.setCreator("Orange3-FuncBoost")
    writer.setPageLayout(QPageLayout(QPageSize(QPageSize.A4), QPageLayout.Landscape, QMarginsF()))
    painter = QPainter(writer)
    try:
        painter.scale(*[writer.resolution() / 25.4] * 2)
        for done, index in enumerate(subjects):
            step = part_of(progress, done / len(subjects), (done + 1) / len(subjects))
            page = PatientPage.of(reports, index, disease, step)
            for number in range(page_count(page)):
                step(1)
                if done or number:
                    writer.newPage()
                draw_page(Drawing(painter), page, number)
    finally:
        painter.end()
    if not file.commit():
        raise ValueError(f"{fspath(path)} cannot be written: {file.errorString()}.")
