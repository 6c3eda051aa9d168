"""The evidence for a result: on the median beat, and as a list."""

from dataclasses import replace
from math import ceil, exp

import numpy as np
from AnyQt.QtCore import QRectF

from ...adapters.report.evidence import LEVEL, Evidence, Reason
from ...adapters.report.page import PatientPage
from ...core.ecg.review import measured_stretch
from ..plots import ecg_paper
from ..plots.drawing import FAINT, RIGHT, Drawing
from ..plots.ecg_paper import clock
from ..plots.style import EVIDENCE_AGAINST, EVIDENCE_FOR, Color

TITLE, LINE, SMALL = 7.0, 3.5, 2.4
LIST_HEIGHT, BESIDE_BEATS = 52.0, 17.5  # of the reasons alone, and below beats
FEWEST_LEADS = 3  # that go above the list of reasons; fewer go beside it
CLEAR = 0.7  # log odds: evidence that doubles the odds is shaded fully

type Beat = tuple[np.ndarray, tuple[str, ...], np.ndarray]  # its values, leads and grid


def evidence_color(effect: float, strength: float = 1) -> Color:
    return (*(EVIDENCE_FOR if effect > 0 else EVIDENCE_AGAINST), round(170 * strength))


def _beat(page: PatientPage) -> Beat | None:
    """The beat that the model read, or else the one on which its measurements were taken."""
    evidence, analysis = page.evidence, page.review and page.review.analysis
    if evidence is None or any(reason.meaning for reason in evidence.reasons):
        return None
    if evidence.layout and evidence.curve is not None:
        if page.review is None:  # then the curve is no beat, and has the bottom of the page
            return None
        lead = page.review.recording.lead
        leads = tuple(channel or lead for channel in evidence.layout.channels)
        return evidence.curve, leads, evidence.layout.grid
    return (analysis.median_beat, analysis.leads, analysis.grid) if analysis else None


def reasons_height(page: PatientPage) -> float:
    if page.subject.withheld or page.evidence is None:
        return 0
    if (beat := _beat(page)) and len(beat[1]) >= FEWEST_LEADS:
        rows = ceil(len(beat[1]) / ecg_paper.beat_columns(len(beat[1])))
        return TITLE + max(20 * rows, 40) + BESIDE_BEATS + 1
    return LIST_HEIGHT


def draw_reasons(drawing: Drawing, box: QRectF, page: PatientPage) -> None:
    evidence, model = page.evidence, page.reports.model
    if page.subject.withheld or evidence is None:
        return
    title = QRectF(box.left(), box.top(), box.width(), TITLE - 1)
    if evidence.explains:
        sides = ("for", "against") if model.diagnoses else ("raises", "lowers")
        for effect, side in zip((-1, 1), sides[::-1], strict=True):
            title.adjust(0, 0, -drawing.text(title, side, SMALL, FAINT, align=RIGHT) - 1, 0)
            swatch = QRectF(title.right() - 3, title.center().y() - 1.2, 3, 2.4)
            drawing.fill(swatch, evidence_color(effect))
            title.adjust(0, 0, -5.5, 0)
    about = (
        model.domain.class_var.name
        if page.explained is None
        else page.reports.title(page.explained)
    )
    drawing.text(title, f"Evidence on {about}", 3.2, bold=True, least_size=SMALL)
    rest = box.adjusted(0, TITLE, 0, 0)
    if beat := _beat(page):
        if len(beat[1]) >= FEWEST_LEADS:
            paper = QRectF(
                rest.left(), rest.top(), rest.width(), (rest.height() - BESIDE_BEATS - 1) // 5 * 5
            )
            rest.adjust(0, paper.height() + 1, 0, 0)
        else:
            paper = QRectF(rest.left(), rest.top(), 50, 45)
            rest.adjust(paper.width() + 2, 0, 0, 0)
        _draw_beat(drawing, paper, beat, page, evidence)
    _draw_list(drawing, rest, page, evidence)


def _draw_beat(
    drawing: Drawing, paper: QRectF, beat: Beat, page: PatientPage, evidence: Evidence
) -> None:
    values, leads, grid = beat
    traces = ecg_paper.with_fitting_gain(ecg_paper.median_beats(values, leads, grid, paper))
    if evidence.layout and evidence.layout.transform:
        traces = [replace(trace, in_mv=False) for trace in traces]
    along = np.zeros(values.shape) if evidence.along is None else evidence.along.copy()
    analysis = page.review.analysis if page.review else None
    for name, effect in evidence.columns.items():
        if analysis and (stretch := measured_stretch(name, analysis)):
            lead, start, stop = stretch
            where = np.outer(
                [lead in ("", each) for each in leads], (grid >= start) & (grid <= stop)
            )
            along[where] += effect / max(where.sum(), 1)
    ecg_paper.draw_grid(drawing, paper)
    for trace, effects in zip(traces, shades(along, page), strict=True):
        draw_evidence(drawing, trace.x(grid), trace.box.adjusted(0, 0.4, 0, -0.4), effects)
    ecg_paper.draw_traces(drawing, paper, traces, 2.6)


def shades(along: np.ndarray, page: PatientPage) -> np.ndarray:
    """Effects from -1 to 1. Evidence that hardly moves the odds stays pale."""
    strength = min(1, np.abs(along).sum() / CLEAR) if page.reports.model.diagnoses else 1
    return strength * along / (np.abs(along).max() or 1)


def draw_evidence(drawing: Drawing, x: np.ndarray, box: QRectF, effects: np.ndarray) -> None:
    """Shade the box around each place `x`, as deeply as its effect, from -1 to 1, is strong."""
    edges = np.concatenate([x[:1], (x[1:] + x[:-1]) / 2, x[-1:]])
    depths = np.trunc(effects / LEVEL * 0.999)
    starts = np.flatnonzero(np.diff(depths, prepend=np.nan)).tolist()
    for first, last in zip(starts, [*starts[1:], len(x)], strict=True):
        if depths[first]:
            left, right = sorted(edges[[first, last]])
            color = evidence_color(depths[first], abs(depths[first]) * LEVEL / (1 - LEVEL))
            drawing.fill(QRectF(left, box.top(), right - left, box.height()), color)


def _draw_list(drawing: Drawing, box: QRectF, page: PatientPage, evidence: Evidence) -> None:
    if not evidence.reasons:
        why = (
            "Nothing speaks for it or against it."
            if evidence.explains
            else ("This kind of model does not say what its result rests on.")
        )
        drawing.paragraph(box, why, SMALL, FAINT)
        return
    odds, top = bool(page.reports.model.diagnoses), box.top()
    if (span := page.decisive_span) is not None and page.course and len(page.course.spans) > 1:
        within = len(page.course.episodes[page.explained or 0]) and not page.course.of_beats
        where = "in the longest episode" if within else "where it is likeliest"
        top += drawing.paragraph(box, f"Around {clock(span.mean())}, {where}:", SMALL, FAINT) + 0.5
    columns = 2 if box.height() < 6 * LINE and box.width() > 80 else 1
    first, left, width = top, box.left(), box.width() / columns
    for reason in evidence.reasons:
        if top + LINE + (2 * SMALL + 1 if reason.meaning else 0) > box.bottom() + 0.1:
            top, left = first, left + width
            if left >= box.right() - 1:
                break
        drawing.fill(QRectF(left, top + 0.5, 1.2, LINE - 1), evidence_color(reason.effect, 1.4))
        line = QRectF(left + 2, top, width - 4.5, LINE)
        effect = _effect_text(reason, odds)
        line.adjust(0, 0, -drawing.text(line, effect, SMALL, FAINT, align=RIGHT) - 1, 0)
        drawing.text(line, reason.title, 2.6, bold=bool(reason.meaning), least_size=2.0)
        top += LINE
        if reason.meaning:
            meaning = reason.meaning[0].upper() + reason.meaning[1:]
            top += (
                drawing.paragraph(QRectF(left + 2, top, width - 2, 9), meaning, SMALL, FAINT) + 0.4
            )


def _effect_text(reason: Reason, odds: bool) -> str:
    if not odds:
        return f"{reason.effect:+.3g}"
    factor = exp(min(abs(reason.effect), 7))
    size = (
        "1000+"
        if factor > 999
        else format(factor, ".0f" if factor > 10 else ".1f" if factor > 1.5 else ".2f")
    )
    return f"odds {'×' if reason.effect > 0 else '÷'} {size}"
