"""What the result is about: the ECG on paper, a list's intervals, or a curve."""

from math import ceil

import numpy as np
from AnyQt.QtCore import QLineF, QRectF

from ...adapters.curves.groups import shown_unit
from ...adapters.report.evidence import Evidence
from ...adapters.report.page import PatientPage
from ...core.ecg.review import Review
from ..plots import ecg_paper
from ..plots.drawing import CENTER, FAINT, INK, Drawing
from ..plots.ecg_paper import REJECTED, SHEET_SECONDS, merged
from .chart import Chart, reach
from .reasons import draw_evidence, evidence_color, shades

LOWEST_STRIP, HIGHEST_STRIP = 17.5, 30.0
TACHOGRAM = 120.0  # seconds
MOST_CHANNELS = 12
MARGIN = 0.1  # seconds around the beats that spell a word

type Marks = list[tuple[str, float, np.ndarray]]  # a name, its effect, and its stretches of time


def draw_signal(drawing: Drawing, box: QRectF, page: PatientPage) -> None:
    review, why_not = page.review, page.why_no_ecg
    if review and review.recording.intervals is not None:
        _draw_intervals(drawing, box, page, review)
    elif review:
        try:
            _draw_ecg(drawing, box, page, review)
        except ValueError as error:  # the samples are read only now, and the file may be gone
            why_not = str(error)
    elif page.evidence and not why_not:
        _draw_curve(drawing, box, page, page.evidence)
    if why_not:
        drawing.paragraph(box, f"The recording cannot be shown. {why_not}", color=FAINT)


def _marks(page: PatientPage) -> Marks:
    if page.course and page.course.of_beats and page.explained is not None:
        return [("", 1, page.course.episodes[page.explained])]
    return [(word, effect, spans + [-MARGIN, MARGIN]) for word, effect, spans in page.spelled()]


def _start(page: PatientPage, marks: Marks, seconds: float, duration: float) -> float:
    """Where the shown stretch begins: in the decisive window, where it has the most marks."""
    if (span := page.decisive_span) is None:
        beats = page.review.lead_beats if page.review else None
        start = beats.times[:-1][beats.linked][0] if beats and beats.linked.any() else 0
    elif np.ptp(span) <= seconds:
        start = span.mean() - seconds / 2
    else:
        times = np.sort(np.concatenate([span[:1], *(spans[:, 0] for *_, spans in marks)]))
        times = times[(times >= span[0]) & (times <= span[1] - seconds)]
        start = times[(times.searchsorted(times + seconds) - np.arange(len(times))).argmax()]
    return float(np.floor(np.clip(start, 0, max(0, duration - seconds))))


def _draw_ecg(drawing: Drawing, box: QRectF, page: PatientPage, review: Review) -> None:
    recording, marks, duration = review.recording, _marks(page), review.lead_beats.duration
    paper = QRectF(box.left(), box.top(), box.width(), box.height() // 5 * 5)
    by_one_lead = marks and not ecg_paper.is_twelve_lead(recording.ecg_leads)
    if len(recording.ecg_leads) > 1 and not by_one_lead:
        traces = ecg_paper.sheet(recording, _start(page, marks, SHEET_SECONDS, duration), paper)
        marked = [each for each in traces if each.box.width() == traces[-1].box.width()]
    else:
        rows = min(ceil(duration / SHEET_SECONDS - 0.1), int(paper.height() / LOWEST_STRIP)) or 1
        paper.setHeight(min(paper.height(), rows * HIGHEST_STRIP))
        start = _start(page, marks, rows * SHEET_SECONDS, duration)
        marked = traces = ecg_paper.strips(recording, start, paper, rows)
    traces = ecg_paper.with_fitting_gain(traces)
    ecg_paper.draw_grid(drawing, paper)
    beats = review.lead_beats if by_one_lead else review.joint_beats
    ecg_paper.shade(drawing, traces, beats.rejected, REJECTED)
    for trace in marked:
        _draw_marks(drawing, Chart(trace.box, (trace.start, trace.stop), (0, 1)), marks)
    ecg_paper.draw_row_marks(drawing, paper, traces, 2.8)
    ecg_paper.draw_traces(drawing, paper, traces, 2.8)


def _draw_marks(drawing: Drawing, chart: Chart, marks: Marks) -> None:
    """Shade the beats of the first mark, and underline each word at a height of its own."""
    inner = Chart(chart.box.adjusted(0, 0.5, 0, -0.5), chart.across, chart.up)
    for _, effect, spans in marks[:1]:
        inner.fill_spans(drawing, merged(spans), evidence_color(effect, 0.25))
    for level, (word, effect, spans) in enumerate(marks):
        y = inner.box.bottom() - 0.6 - 1.9 * level
        seen = merged(spans[(spans[:, 1] > chart.across[0]) & (spans[:, 0] < chart.across[1])])
        for left, right in chart.x(seen.clip(*chart.across)) if word else ():
            if right - left > 5:
                left += drawing.text(QRectF(left + 0.3, y - 1, 9, 2), word, 2.0, INK, True) + 0.8
            drawing.line(QLineF(min(left, right), y, right, y), evidence_color(effect, 1.5), 0.5)


def _draw_intervals(drawing: Drawing, box: QRectF, page: PatientPage, review: Review) -> None:
    beats, marks = review.lead_beats, _marks(page)
    seconds = max(1, min(TACHOGRAM, beats.duration))
    start = _start(page, marks, seconds, beats.duration)
    seen = slice(*beats.times[1:].searchsorted([start, start + seconds]))
    times, intervals = beats.times[1:][seen], 1000 * beats.intervals[seen]
    plot = box.adjusted(ecg_paper.PULSE, 5, 0, -4)
    low, high = reach(intervals)
    spare = max(0, 300 - (high - low)) / 2  # so that a steady rhythm looks steady
    chart = Chart(plot, (start, start + seconds), (low - spare - 0.12 * (high - low), high + spare))
    title = QRectF(plot.left(), box.top(), plot.width(), 4)
    used = drawing.text(title, "RR intervals", bold=True)
    drawing.text(title.adjusted(used + 2, 0, 0, 0), "in ms, beat by beat.", color=FAINT)
    _draw_marks(drawing, chart, marks)
    chart.draw_y_axis(drawing)
    chart.draw_x_axis(drawing, as_clock=True)
    known = np.isfinite(intervals)
    drawing.curve(chart.x(times), chart.y(intervals), FAINT, 0.15)
    drawing.dots(chart.x(times[known]), chart.y(intervals[known]), INK, 0.9)


def _draw_curve(drawing: Drawing, box: QRectF, page: PatientPage, evidence: Evidence) -> None:
    layout, curve = evidence.layout, evidence.curve
    if layout is None or curve is None:
        return
    along = shades(np.zeros(curve.shape) if evidence.along is None else evidence.along, page)
    channels = np.sort(np.argsort(-np.abs(along).sum(axis=1), kind="stable")[:MOST_CHANNELS])
    columns, axis = ecg_paper.beat_columns(len(channels)), layout.axis
    rows = ceil(len(channels) / columns)
    factor, unit = shown_unit(layout.grid, axis.unit)
    grid = factor * layout.grid
    across = (grid[-1], grid[0]) if axis.falling else (grid[0], grid[-1])
    width, height = box.width() / columns, (box.height() - 4) / rows
    for place, channel in enumerate(channels):
        column, row = divmod(place, rows)
        cell = QRectF(box.left() + column * width, box.top() + row * height, width, height)
        chart = Chart(cell.adjusted(14, 4.5, -2, -4.5), across, reach(curve[channel]))
        title = ", ".join(
            filter(None, [layout.channels[channel], layout.transform, axis.value_unit])
        )
        drawing.text(QRectF(chart.box.left(), cell.top(), chart.box.width(), 4), title, bold=True)
        draw_evidence(drawing, chart.x(grid), chart.box, along[channel])
        chart.draw_y_axis(drawing)
        chart.draw_x_axis(drawing)
        known = np.isfinite(curve[channel])
        drawing.curve(chart.x(grid[known]), chart.y(curve[channel, known]), INK, 0.35)
    title = f"{axis.title} ({unit})" if axis.title and unit else axis.title or unit
    drawing.text(
        QRectF(box.left(), box.bottom() - 4, box.width(), 4), title, color=FAINT, align=CENTER
    )
