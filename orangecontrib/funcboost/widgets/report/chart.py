"""A plain pair of axes on a page."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from AnyQt.QtCore import QLineF, QRectF

from ..plots.drawing import CENTER, FAINT, RIGHT, Drawing
from ..plots.ecg_paper import clock, clock_step

TICK_TEXT, RULE = 2.4, (225, 225, 225)


@dataclass
class Chart:
    box: QRectF
    across: tuple[float, float]  # the values at the left and at the right
    up: tuple[float, float]

    def x(self, value: Any) -> Any:
        left, right = self.across
        return self.box.left() + (value - left) / (right - left) * self.box.width()

    def y(self, value: Any) -> Any:
        low, high = self.up
        return self.box.bottom() - (value - low) / (high - low) * self.box.height()

    def fill_spans(self, drawing: Drawing, spans: np.ndarray, color: tuple) -> None:
        """Even the shortest span stays wide enough to see."""
        seen = spans[(spans[:, 1] > self.across[0]) & (spans[:, 0] < self.across[1])]
        for left, right in self.x(seen.clip(*self.across)):
            box = QRectF(left, self.box.top(), max(right - left, 0.3), self.box.height())
            drawing.fill(box, color)

    def draw_x_axis(self, drawing: Drawing, as_clock: bool = False) -> None:
        low, high = sorted(self.across)
        least = 22 * (high - low) / self.box.width()
        bottom = self.box.bottom()
        drawing.line(QLineF(self.box.left(), bottom, self.box.right(), bottom), FAINT, 0.15)
        for value in _multiples(low, high, clock_step(least) if as_clock else _round_step(least)):
            x, text = self.x(value), clock(value) if as_clock else f"{value:zg}"
            drawing.line(QLineF(x, bottom, x, bottom + 0.8), FAINT, 0.15)
            drawing.text(QRectF(x - 12, bottom + 0.8, 24, 3), text, TICK_TEXT, FAINT, align=CENTER)

    def draw_y_axis(self, drawing: Drawing) -> None:
        low, high = self.up
        least = min(10, self.box.height() / 3.5) * (high - low) / self.box.height()
        for value in _multiples(low, high, _round_step(least)):
            y = self.y(value)
            drawing.line(QLineF(self.box.left(), y, self.box.right(), y), RULE, 0.12)
            label = QRectF(self.box.left() - 15, y - 1.5, 14, 3)
            drawing.text(label, f"{value:zg}", TICK_TEXT, FAINT, align=RIGHT)


def reach(values: np.ndarray, outlying: float = 0) -> tuple[float, float]:
    """Limits for an axis that hold the values, but for this share of them at either end."""
    known = values[np.isfinite(values)]
    low, high = np.quantile(known, [outlying, 1 - outlying]) if len(known) else (0, 1)
    margin = 0.08 * (high - low) or 0.1 * abs(high) or 1
    return low - margin, high + margin


def _round_step(least: float) -> float:
    steps = 10 ** np.floor(np.log10(least)) * np.array([1, 2, 5, 10])
    return steps[steps >= least][0]


def _multiples(low: float, high: float, step: float) -> np.ndarray:
    return step * np.arange(np.ceil(low / step), np.floor(high / step) + 1)
