"""Traces on ECG paper, laid out as a sheet, as strips or as median beats. Sizes are in mm."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil
from typing import Any

import numpy as np
import pandas as pd
from AnyQt.QtCore import QLineF, QRectF, Qt

from ...core.files.recordings.leads import STANDARD_LEADS, standard_name
from ...core.files.recordings.reader import Recording
from ...core.signals.boundaries import Boundaries
from .drawing import CENTER, FAINT, INK, RIGHT, Drawing, text_width
from .style import Color

PAPER, FINE, BOLD = (255, 251, 251), (251, 229, 229), (240, 184, 184)
BEAT, REJECTED = (0, 114, 178), (110, 110, 110, 70)
SPEED, GAIN = 25.0, 10.0  # mm a second and mm a millivolt, as is usual
SHEET_SECONDS = 10.0
ZERO = 0.6  # of the way down a box
PULSE = 10.0  # mm at the left for the calibration pulse
SHEET_WIDTH = PULSE + SPEED * SHEET_SECONDS
CLOCK_STEPS = (1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600, 43200, 86400)
WANDER = 2.0  # seconds: what is slower than this is no part of a beat
FINEST = 0.025  # mm between drawn samples


@dataclass(frozen=True)
class Trace:
    """A stretch of one lead in its box. Its zero lies just below the middle, as R is tall."""

    lead: str
    times: np.ndarray
    values: np.ndarray  # mV
    box: QRectF
    start: float  # the time at the left of the box
    speed: float = SPEED
    gain: float = GAIN
    in_mv: bool = True  # False for a converter's counts, on no known scale

    @property
    def stop(self) -> float:
        return self.start + self.box.width() / self.speed

    def x(self, time: Any) -> Any:
        return self.box.left() + (time - self.start) * self.speed

    def y(self, value: Any) -> Any:
        return self.box.top() + ZERO * self.box.height() - value * self.gain

    def time_at(self, x: float) -> float:
        return self.start + (x - self.box.left()) / self.speed

    def stretch(self, start: float, stop: float) -> QRectF:
        """The part of the box between two times."""
        left, right = self.x(np.clip([start, stop], self.start, self.stop))
        return QRectF(left, self.box.top(), right - left, self.box.height())


def clock(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{seconds:02}" if hours else f"{minutes}:{seconds:02}"


def duration_text(seconds: float) -> str:
    hours, minutes = divmod(round(seconds / 60), 60)
    if seconds < 180:
        return f"{seconds:.0f} s"
    return f"{hours} h {minutes} min" if hours else f"{minutes} min"


def clock_step(least: float) -> float:
    """A round number of seconds between the ticks of a time axis."""
    return next((step for step in CLOCK_STEPS if step >= least), least)


def is_twelve_lead(leads: Sequence[str]) -> bool:
    """Whether enough standard leads are there for the usual layout."""
    return len(set(leads) & set(STANDARD_LEADS)) >= 8


def sheet(recording: Recording, start: float, paper: QRectF) -> list[Trace]:
    """Three rows of four leads and a rhythm strip, or else a row for each lead."""
    if not is_twelve_lead(recording.ecg_leads):
        leads = recording.ecg_leads[:12]
        rows = _rows(paper, len(leads))
        return [_trace(recording, lead, start, row) for lead, row in zip(leads, rows, strict=True)]
    *rows, rhythm = _rows(paper, 4)
    traces, width = [], rhythm.width() / 4
    for index, lead in enumerate(STANDARD_LEADS):
        column, row = divmod(index, 3)
        box = QRectF(rhythm.left() + column * width, rows[row].top(), width, rhythm.height())
        traces.append(_trace(recording, lead, start + column * width / SPEED, box))
    return [*traces, _trace(recording, recording.lead, start, rhythm)]


def strips(recording: Recording, start: float, paper: QRectF, count: int = 1) -> list[Trace]:
    """The chosen lead, running on from each row to the next."""
    return [
        _trace(recording, recording.lead, start + index * row.width() / SPEED, row)
        for index, row in enumerate(_rows(paper, count))
    ]


def beat_columns(leads: int) -> int:
    return ceil(leads / 3) if leads > 4 else leads


def median_beats(
    beat: np.ndarray, leads: Sequence[str], grid: np.ndarray, paper: QRectF
) -> list[Trace]:
    """A box for each lead, in the order of the sheet, at the fastest usual speed that fits."""
    columns = beat_columns(len(leads))
    rows, width = ceil(len(leads) / columns), paper.width() / columns
    speed = next((each for each in (50, 25) if each * np.ptp(grid) <= width), width / np.ptp(grid))
    start, height = grid[[0, -1]].mean() - width / speed / 2, paper.height() / rows
    traces = []
    for index, (lead, values) in enumerate(zip(leads, beat, strict=True)):
        column, row = divmod(index, rows)
        box = QRectF(paper.left() + column * width, paper.top() + row * height, width, height)
        traces.append(Trace(lead, grid, values, box, start, speed))
    return traces


def with_gain(traces: Sequence[Trace], gain: float) -> list[Trace]:
    return [replace(trace, gain=gain) for trace in traces]


def with_fitting_gain(traces: Sequence[Trace]) -> list[Trace]:
    """The usual gain, halved as often as it takes to keep most traces apart."""
    known = [trace.values[np.isfinite(trace.values)] for trace in traces]
    heights = [np.abs(values).max() for values in known if len(values)] or [0]
    # Traces may reach into the rows beside them, as on any sheet.
    tall, room = (
        np.quantile(heights, 0.75),
        traces[0].box.height() * (0.85 if len(traces) > 2 else ZERO),
    )
    halvings = ceil(np.log2(max(1, tall * GAIN / room)))
    return with_gain(traces, GAIN / 2**halvings)


def _rows(paper: QRectF, count: int) -> list[QRectF]:
    left, height = paper.left() + PULSE, paper.height() / count
    return [
        QRectF(left, paper.top() + row * height, paper.width() - PULSE, height)
        for row in range(count)
    ]


def _trace(recording: Recording, lead: str, start: float, box: QRectF) -> Trace:
    rate, stop = recording.rate, start + box.width() / SPEED
    first, step = max(0, int((start - WANDER) * rate)), max(1, int(FINEST / SPEED * rate))
    values = recording.signals([lead], first, int((stop + WANDER) * rate))[0, ::step]
    times = (first + step * np.arange(len(values))) / rate
    values, shown = values - _baseline(values, rate / step), (times >= start) & (times <= stop)
    in_mv = _has_unit(recording)
    return Trace(standard_name(lead), times[shown], values[shown], box, start, in_mv=in_mv)


def _baseline(values: np.ndarray, rate: float) -> np.ndarray:
    """The slow wander, which would carry a trace into other rows. A median leaves ST as it is."""
    step = max(1, int(rate / 50))
    width = round(WANDER * rate / step)
    medians = pd.Series(values[::step]).rolling(width, min_periods=1, center=True).median()
    smooth = medians.rolling(width // 2, min_periods=1, center=True).mean()
    return smooth.to_numpy().repeat(step)[: len(values)]


def _has_unit(recording: Recording) -> bool:
    try:
        recording.check_unit()
    except ValueError:
        return False
    return True


def draw_grid(drawing: Drawing, paper: QRectF) -> None:
    drawing.fill(paper, PAPER)
    left, top, right, bottom = paper.getCoords()
    for step, color, width in ((1, FINE, 0.1), (5, BOLD, 0.16)):
        lines = [QLineF(x, top, x, bottom) for x in np.arange(left, right + 0.01, step)]
        lines += [QLineF(left, y, right, y) for y in np.arange(top, bottom + 0.01, step)]
        drawing.line(lines, color, width)


def draw_traces(drawing: Drawing, paper: QRectF, traces: Sequence[Trace], size: float) -> None:
    """The traces with their leads' names in text of this size, and the paper's scale."""
    with drawing.within(paper):
        for index, trace in enumerate(traces):
            heights = trace.y(trace.values).clip(paper.top() - 1, paper.bottom() + 1)
            drawing.curve(trace.x(trace.times), heights, INK, 0.08 * size)
            label = QRectF(trace.box.left() + 1, trace.box.top() + 0.5, 40, 1.3 * size)
            if not index or trace.lead != traces[index - 1].lead:
                drawing.text(label, trace.lead, size, bold=True)
            if len(trace.values) and np.isnan(trace.values).all():
                drawing.text(trace.box, "no signal", size, FAINT, align=CENTER)
    if traces:
        gain = f"{traces[0].gain:.3g} mm/mV" if traces[0].in_mv else "height unknown"
        scale = f"{traces[0].speed:.3g} mm/s, {gain}"
        corner = QRectF(paper.left(), paper.bottom() - 1.3 * size, paper.width() - 1, 1.3 * size)
        width = text_width(scale, 0.8 * size) + 1
        drawing.fill(corner.adjusted(corner.width() - width, 0.2, 0, -0.2), PAPER)
        drawing.text(corner, scale, 0.8 * size, FAINT, align=RIGHT)


def draw_row_marks(drawing: Drawing, paper: QRectF, traces: Sequence[Trace], size: float) -> None:
    """A pulse of 1 mV and the time before each row, and a tick where the lead changes."""
    with drawing.within(paper):
        for trace in traces:
            left, middle = trace.box.left(), trace.y(0)
            if left > paper.left() + PULSE + 1:
                drawing.line(QLineF(left, middle - 3, left, middle + 3), INK, 0.3)
                continue
            if trace.in_mv:
                pulse = np.array([[-9, -7.5, -7.5, -2.5, -2.5, -1], [0, 0, 1, 1, 0, 0]])
                drawing.curve(left + pulse[0], trace.y(pulse[1]), INK, 0.08 * size)
            if trace.start:
                label = QRectF(paper.left() + 0.5, middle + 1, 2 * PULSE, size)
                drawing.text(label, clock(trace.start), 0.75 * size, FAINT)


def shade(drawing: Drawing, traces: Sequence[Trace], spans: np.ndarray, color: Color) -> None:
    """`spans` has the start and the stop of each stretch of time."""
    for trace in traces:
        for start, stop in merged(spans[(spans[:, 1] > trace.start) & (spans[:, 0] < trace.stop)]):
            drawing.fill(trace.stretch(start, stop), color)


def merged(spans: np.ndarray, gap: float = 0) -> np.ndarray:
    """The spans, with those joined that overlap or lie within `gap` of each other."""
    if not len(spans):
        return spans
    spans = spans[spans[:, 0].argsort()]
    reach = np.maximum.accumulate(spans[:, 1])
    first = np.flatnonzero(np.append(True, spans[1:, 0] > reach[:-1] + gap))
    return np.column_stack([spans[first, 0], reach[np.append(first[1:], 0) - 1]])


def draw_boundaries(
    drawing: Drawing, traces: Sequence[Trace], boundaries: Boundaries, size: float
) -> None:
    """A line at each wave's start and end, and the intervals between them below."""
    p_onset, qrs_onset, qrs_end, t_end = (
        boundaries.p_onset, boundaries.qrs_onset, boundaries.qrs_end, boundaries.t_end,
    )  # fmt: skip
    times = [
        time for time in (p_onset, boundaries.p_end, qrs_onset, qrs_end, t_end) if np.isfinite(time)
    ]
    for trace in traces:
        top, bottom = trace.box.top() + 1.5 * size, trace.box.bottom() - 1
        lines = [QLineF(x, top, x, bottom) for x in trace.x(np.array(times))]
        drawing.line(lines, BEAT, 0.06 * size, Qt.DashLine)
    intervals = {
        "PR": (p_onset, qrs_onset, 2),
        "QRS": (qrs_onset, qrs_end, 2),
        "QT": (qrs_onset, t_end, 1),
    }
    for name, (start, stop, level) in intervals.items():
        if np.isfinite(start + stop):
            span = traces[0].stretch(start, stop)
            y = span.bottom() - 1 - 1.5 * size * (level - 1)
            drawing.line(QLineF(span.left() + 0.2, y, span.right() - 0.2, y), BEAT, 0.1 * size)
            label = QRectF(span.center().x() - 10, y - 1.1 * size, 20, size)
            drawing.text(label, name, 0.75 * size, BEAT, align=CENTER)
