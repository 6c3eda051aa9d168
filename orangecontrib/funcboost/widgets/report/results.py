"""The result in words, and a bar for each disease."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from AnyQt.QtCore import QLineF, QRectF

from ...adapters.diagnosis.any_model import COVERAGE
from ...adapters.report.page import PatientPage
from ...adapters.tables import listed
from ...core.validation.intervals import Estimate
from ..plots.drawing import FAINT, INK, LEFT, RIGHT, TEXT, Drawing, text_width

POSITIVE, POSITIVE_ROW, NEGATIVE, TRACK = (190, 60, 0), (253, 240, 230), (130, 140, 150), (232,) * 3
HEADLINE, HEADINGS, NOTE = 8.0, 6.5, 12.0  # heights
LOWEST_ROW, HIGHEST_ROW = 3.05, 8.0
EDGES = np.cumsum([0, 50, 27, 13, 13, 19, 30])  # of the columns
MANY_WINDOWS = 20
NOT_VALIDATED = (
    "This model carries no validated thresholds. Connect the model that Diagnostic Test sends "
    "to see how often its results were right."
)


def fine_percent(share: float) -> str:
    """With a decimal when small, as a rare disease's threshold is. Never 0 or 100."""
    if share < 0.001 or share > 0.99:
        return "<0.1%" if share < 0.5 else ">99%"
    return f"{share:.1%}" if share < 0.0995 else f"{share:.0%}"


def _with_interval(estimate: Estimate) -> str:
    value, low, high = estimate
    if low >= 0.99:
        return "over 99%"
    return "–" if np.isnan(value) else f"{value:.0%} ({100 * low:.0f} to {high:.0%})"


def results_height(page: PatientPage, most_rows: int) -> float:
    rows = 0 if page.subject.withheld else min(len(page.reports.diseases), most_rows)
    return max(
        HEADLINE + HEADINGS + rows * LOWEST_ROW + 4,
        min(HEADLINE + HEADINGS + rows * 5.5 + NOTE, 62),
    )


def draw_results(drawing: Drawing, box: QRectF, page: PatientPage, diseases: Sequence[int]) -> None:
    reports, headline = page.reports, QRectF(box.left(), box.top(), box.width(), HEADLINE - 1)
    below = box.adjusted(0, HEADLINE, 0, 0)
    if page.subject.withheld:
        drawing.text(headline, "No result", 4.2, POSITIVE, bold=True)
        drawing.paragraph(below, page.subject.withheld, 3.2)
    elif not reports.model.diagnoses:
        value, low, high = reports.estimates[page.index]
        drawing.text(
            headline, f"{reports.model.domain.class_var.name}: {value:.4g}", 4.2, bold=True
        )
        if np.isfinite(low):
            interval = f"{COVERAGE:.0%} prediction interval: {low:.4g} to {high:.4g}"
            drawing.paragraph(below, interval, 3.2)
    else:
        titles = list(map(reports.title, reports.positives(page.index)))
        lists = (listed(titles, count) for count in range(len(titles), 0, -1))
        fitting = (each for each in lists if text_width(each, 3.6, True) < box.width() - 22)
        positives = next(fitting, listed(titles, 1))
        found = f"Positive for {positives}" if positives else "Positive for no disease"
        if reports.model.domain.class_var and reports.healthy is None:
            found = f"Result: {positives}"
        drawing.text(headline, found, 4.2, POSITIVE if positives else INK, True, least_size=TEXT)
        bottom = draw_table(drawing, below.adjusted(0, 0, 0, -4), page, diseases)
        note = QRectF(box.left(), bottom + 1, box.width(), box.bottom() - bottom - 1)
        brief, detail = _validation_note(page)
        drawing.paragraph(note, f"{brief} {detail}" if note.height() > 9 else brief, 2.4, FAINT)


def draw_table(drawing: Drawing, box: QRectF, page: PatientPage, diseases: Sequence[int]) -> float:
    """Gives the bottom of the table."""
    reports, validation = page.reports, page.reports.model.validation
    height = np.clip(
        (box.height() - HEADINGS - NOTE + 4) / max(len(diseases), 1), LOWEST_ROW, HIGHEST_ROW
    )
    size, top = min(3.1, 0.8 * height), box.top() + HEADINGS

    def cells(top: float, height: float) -> list[QRectF]:
        return [QRectF(box.left() + a + 1, top, b - a - 2, height) for a, b in pairwise(EDGES)]

    upper, lower = cells(box.top(), 3), cells(box.top() + 3, 3)
    drawing.text(lower[1].united(lower[2]), "Probability", 2.4, FAINT)
    drawing.text(lower[3].adjusted(-2, 0, 0, 0), "Threshold", 2.4, FAINT, align=RIGHT)
    drawing.text(lower[4].adjusted(2, 0, 0, 0), "Test", 2.4, FAINT)
    drawing.text(upper[5], "How often this result", 2.4, FAINT)
    drawing.text(lower[5], "was right in validation", 2.4, FAINT)
    drawing.line(QLineF(box.left(), top, box.right(), top), NEGATIVE, 0.15)
    for disease in diseases:
        name, positive = reports.model.diagnoses[disease], reports.positive[page.index, disease]
        probability, threshold = reports.estimates[page.index, disease], reports.thresholds[disease]
        row, alarming = cells(top, height), positive and name != reports.healthy
        color = POSITIVE if alarming else INK
        if alarming:
            drawing.fill(QRectF(box.left(), top + 0.1, box.width(), height - 0.1), POSITIVE_ROW)
        _draw_bar(drawing, row[1], probability, threshold, POSITIVE if alarming else NEGATIVE)
        finding = validation and validation.findings.get(name)
        right = "not validated"
        if finding:
            right = _with_interval(finding.ppv if positive else finding.npv)
        verdict = "Positive" if positive else "Negative"
        if not positive and probability > threshold:
            verdict, right = "Not called", "another class fits better"
        for cell, text, align in (
            (row[0], reports.title(disease), LEFT),
            (row[2], fine_percent(probability), RIGHT),
            (row[4].adjusted(2, 0, 1, 0), verdict, LEFT),
        ):
            drawing.text(cell, text, size, color, bool(positive), align, least_size=2.2)
        drawing.text(
            row[3],
            "–" if np.isnan(threshold) else fine_percent(threshold),
            size,
            FAINT,
            align=RIGHT,
        )
        drawing.text(row[5], right, size, INK if finding else FAINT, least_size=2.2)
        top += height
    return top


def _draw_bar(
    drawing: Drawing, cell: QRectF, probability: float, threshold: float, color: tuple
) -> None:
    margin = 0.24 * cell.height()
    track = cell.adjusted(0, margin, 0, -margin)
    drawing.fill(track, TRACK)
    drawing.fill(track.adjusted(0, 0, (probability - 1) * track.width(), 0), color)
    if np.isfinite(threshold):
        x = track.left() + threshold * track.width()
        drawing.line(QLineF(x, track.top() - margin / 2, x, track.bottom() + margin / 2), INK, 0.35)


def _validation_note(page: PatientPage) -> tuple[str, str]:
    """A line on where the figures come from, and more on the explained disease."""
    model, disease = page.reports.model, page.explained or 0
    name, share = page.reports.title(disease), model.class_shares[model.diagnoses[disease]]
    detail = f"In training, {fine_percent(share)} had {name}." if np.isfinite(share) else ""
    if not model.validation:
        return NOT_VALIDATED, detail
    brief = f"Thresholds and figures, with 95% intervals, are from {model.validation.description}."
    if page.course and len(page.course.spans) > MANY_WINDOWS:
        brief += " A long recording gives more chances of a false positive."
    if finding := model.validation.findings.get(model.diagnoses[disease]):
        detail = (
            f"There the test for {name} found {_with_interval(finding.sensitivity)} of those who "
            f"had it, and cleared {_with_interval(finding.specificity)} of the others. {detail}"
        )
    return brief, detail
