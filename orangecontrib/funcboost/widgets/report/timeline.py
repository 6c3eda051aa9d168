"""A long recording from start to end: its heart rate, and each disease's episodes."""

import numpy as np
from AnyQt.QtCore import QRectF

from ...adapters.report.course import Course
from ...adapters.report.page import PatientPage
from ...core.ecg.timeline import BEGINS
from ..plots.drawing import FAINT, INK, Drawing
from ..plots.ecg_paper import REJECTED, SHEET_SECONDS, clock, duration_text, merged
from ..plots.heart_rate import heart_rates
from .chart import Chart, reach
from .results import NEGATIVE, POSITIVE, TRACK, fine_percent

RATE_HEIGHT, LANE, AXIS = 13.0, 10.0, 4.0
MOST_LANES, LISTED_EPISODES = 3, 4
LABELS = 10.0  # mm at the left, as for the calibration pulse below
LONG = 6 * SHEET_SECONDS + 5  # seconds: more than the strips of a page can show
LEGEND = "Below it, grey bars are the probability over time, and red marks are episodes."
BINS = 1000  # across the page


def _lanes(page: PatientPage) -> list[int]:
    """The explained disease, and those that take the most time."""
    course = page.course
    if course is None or page.explained is None or len(course.spans) < 2:
        return []
    found = sorted(course.shares, key=lambda disease: -course.shares[disease])
    others = [each for each in found if each != page.explained and course.shares[each]]
    return [page.explained, *others][:MOST_LANES]


def timeline_height(page: PatientPage) -> float:
    lanes = _lanes(page)
    if not lanes and not (page.review and page.review.lead_beats.duration > LONG):
        return 0
    return RATE_HEIGHT + 3.5 + LANE * len(lanes) + AXIS


def draw_timeline(drawing: Drawing, box: QRectF, page: PatientPage) -> None:
    course, beats = page.course, page.review and page.review.lead_beats
    duration = (
        page.review.lead_beats.duration if page.review else course.spans.max() if course else 1
    )
    inner = box.adjusted(LABELS, 0, 0, 0)
    title = QRectF(inner.left(), inner.top(), inner.width(), 3.5)
    used = drawing.text(title, "Heart rate a minute.", bold=True)
    drawing.text(
        title.adjusted(used + 2, 0, 0, 0),
        LEGEND if _lanes(page) else "",
        color=FAINT,
    )
    times, rates = heart_rates(beats, BINS) if beats else np.empty((2, 0))
    plot = QRectF(inner.left(), title.bottom() + 0.5, inner.width(), RATE_HEIGHT - 0.5)
    chart = Chart(plot, (0, duration), reach(rates))
    chart.draw_y_axis(drawing)
    drawing.curve(chart.x(times), chart.y(rates), INK, 0.15)
    if page.review:  # a gap of a beat or two would look far longer than it is
        lost = page.review.lead_beats.rejected
        chart.fill_spans(drawing, lost[np.diff(lost)[:, 0] > duration / BINS / 4], REJECTED)
    for disease in _lanes(page):
        chart = Chart(
            QRectF(inner.left(), chart.box.bottom() + 4.8, inner.width(), LANE - 4.8),
            (0, duration),
            (0, 1),
        )
        if course:
            _draw_lane(drawing, chart, course, disease, page.reports.title(disease))
    chart.draw_x_axis(drawing, as_clock=True)


def _draw_lane(drawing: Drawing, chart: Chart, course: Course, disease: int, name: str) -> None:
    lane, episodes, step = chart.box, course.episodes[disease], chart.across[1] / BINS
    title = QRectF(lane.left(), lane.top() - 3.8, lane.width(), 3.5)
    used = drawing.text(title, name, color=POSITIVE if len(episodes) else INK, bold=True)
    drawing.text(title.adjusted(used + 2, 0, 0, 0), episodes_text(course, disease))
    chart.fill_spans(drawing, merged(course.spans, step), TRACK)
    _draw_probabilities(drawing, chart, course, disease)
    marks = Chart(lane.adjusted(0, 0, 0, 1.3 - lane.height()), chart.across, chart.up)
    marks.fill_spans(drawing, merged(episodes, step), POSITIVE)


def _draw_probabilities(drawing: Drawing, chart: Chart, course: Course, disease: int) -> None:
    """Bars below the line of episodes. Of windows too narrow to draw, the highest shows."""
    step, room = chart.across[1] / BINS, chart.box.height() - 1.6
    firsts = np.unique(course.spans[:, 0] // step, return_index=True)[1]
    heights = room * np.maximum.reduceat(course.probabilities[:, disease], firsts)
    stops = np.maximum.reduceat(course.spans[:, 1], firsts)
    x = chart.x(np.column_stack([course.spans[firsts, 0], stops]).repeat(2, axis=1).clip(0))
    y = chart.box.bottom() - np.outer(heights, [0, 1, 1, 0])
    drawing.area(x.ravel(), y.ravel(), NEGATIVE)


def episodes_text(course: Course, disease: int) -> str:
    episodes, share = course.episodes[disease], course.shares[disease]
    if course.of_beats:
        called = round(share * len(course.spans))
        return f"{called:,} of the {len(course.spans):,} beats that were read ({share:.0%})."
    if not len(episodes):
        return f"No episode that keeps a probability of {BEGINS:.0%}."
    longest = episodes[np.sort(np.argsort(-np.diff(episodes)[:, 0])[:LISTED_EPISODES])]
    listed = ", ".join(
        f"{duration_text(stop - start)} from {clock(start)}" for start, stop in longest
    )
    count = "1 episode" if len(episodes) == 1 else f"{len(episodes):,} episodes"
    which = " The longest:" if len(episodes) > LISTED_EPISODES else ""
    share_text = "all" if share == 1 else fine_percent(share)
    return f"{count}, {share_text} of the readable time.{which} {listed}."
