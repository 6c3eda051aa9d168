"""Why a model gave one row its result: stretches of its curve, words of beats, and columns."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from Orange.data import Table, Variable
from scipy.ndimage import uniform_filter1d

from ...core.ecg.codogram import word_meaning
from ...core.ecg.review import Measurement
from ...core.inputs import dense
from ...core.signals.arrays import runs
from ..base_model import EstimatorModel
from ..curves.groups import span_text
from ..ecg.features import recording_features
from ..ecg.word_counter import word_of
from ..tables import Layout, Mismatch

MOST_REASONS = 12
LEVEL = 0.25  # of the strongest evidence on a curve: weaker evidence makes no stretch
FEWEST_POINTS = 32  # for a model that does not say that its features are a curve


class Reason(NamedTuple):
    """`effect` is what it adds to the log odds, or to a predicted number."""

    effect: float
    title: str
    meaning: str = ""
    word: str = ""  # if the beats that spell it are the reason


@dataclass
class Evidence:
    """`curve` and `along` have a row for each channel of `layout`, if the model reads curves."""

    reasons: list[Reason] = field(default_factory=list)  # the strongest first
    layout: Layout | None = None
    curve: np.ndarray | None = None
    along: np.ndarray | None = None  # the smoothed effect of each point
    columns: dict[str, float] = field(default_factory=dict)  # the effect of each other feature
    explains: bool = True  # False for a model that cannot give reasons


def curve_of(model: EstimatorModel, rows: Table) -> Evidence:
    """The mean curve of a subject's `rows`, with no evidence."""
    if (layout := _layout(model)) is None:
        return Evidence()
    try:  # the model itself may blank the points that it does not use
        curves = layout.values(rows)
    except Mismatch:
        curves = dense(model.data_to_model_domain(rows).X)[:, _points(model, layout)]
    return Evidence(layout=layout, curve=_mean(curves).reshape(-1, len(layout.grid)))


def find_evidence(model: EstimatorModel, rows: Table, diagnosis: str | None) -> Evidence:
    """The mean evidence of a subject's `rows`."""
    found, effects = curve_of(model, rows), model.evidence(rows, diagnosis)
    if effects is None:
        found.explains = False
        return found
    features, attributes = model.data_to_model_domain(rows), model.domain.attributes
    values, effects = _mean(dense(features.X)), np.nan_to_num(effects).mean(axis=0)
    others = np.ones(len(values), bool)
    if found.layout:
        points = _points(model, found.layout)
        others[points] = False
        width = points.shape[1] // 100 * 2 + 3
        found.along = uniform_filter1d(effects[points], width, mode="nearest")
        found.reasons += _stretches(found.along, found.layout, _unit(model, found.layout))
    columns = np.flatnonzero(others & (effects != 0))
    found.columns = {attributes[index].name: effects[index] for index in columns}
    strongest = columns[np.argsort(-np.abs(effects[columns]))[:MOST_REASONS]]
    words = [index for index in strongest if word_of(attributes[index])]
    without = _effects_without(model, features[:1], words, diagnosis)
    for index in strongest:
        variable, value, effect = attributes[index], values[index], effects[index]
        if index in without:
            by_presence = value > 0 and (effect - without[index]) * effect > 0
            found.reasons.append(_word_reason(str(word_of(variable)), value, effect, by_presence))
        else:
            found.reasons.append(Reason(effect, _value_text(variable, value)))
    found.reasons = sorted(found.reasons, key=lambda each: -abs(each.effect))[:MOST_REASONS]
    return found


def _mean(rows: np.ndarray) -> np.ndarray:
    return np.ma.masked_invalid(rows).mean(axis=0).filled(np.nan)


def _points(model: EstimatorModel, layout: Layout) -> np.ndarray:
    """The indices of the curve's features, a row for each channel."""
    position = {var.name: index for index, var in enumerate(model.domain.attributes)}
    return np.reshape([position[var.name] for var in layout.variables], (-1, len(layout.grid)))


def _layout(model: EstimatorModel) -> Layout | None:
    if hasattr(model, "layout"):
        return model.layout
    try:
        layout = Layout.of(model.domain)
    except Mismatch:
        return None
    return layout if len(layout.grid) >= FEWEST_POINTS else None


def _unit(model: EstimatorModel, layout: Layout) -> str:
    """The beats of a model from 0.1.0 do not state theirs."""
    return layout.axis.unit or ("s" if recording_features(model.domain) else "")


def _stretches(along: np.ndarray, layout: Layout, unit: str) -> list[Reason]:
    grid, least, reasons = layout.grid, LEVEL * np.abs(along).max(), []
    for channel, effects in zip(layout.channels, along, strict=True):
        for first, last in np.vstack([runs(effects > least), runs(effects < -least)]):
            span = span_text(grid[first], grid[last - 1], grid, unit)
            reasons.append(Reason(effects[first:last].sum(), f"{channel}, {span}".lstrip(", ")))
    return reasons


def _effects_without(
    model: EstimatorModel, row: Table, words: list[int], diagnosis: str | None
) -> dict[int, float]:
    """What each word would add if it never occurred. A word may count by being rare."""
    if not words:
        return {}
    probes = row.to_dense()[[0] * len(words)].copy()
    with probes.unlocked(probes.X):
        probes.X[range(len(words)), words] = 0
    effects = model.evidence(probes, diagnosis)
    return {} if effects is None else dict(zip(words, effects[:, words].diagonal(), strict=True))


def _word_reason(word: str, count: float, effect: float, by_presence: bool) -> Reason:
    if count % 1 or count < 0:  # a preprocessor has rescaled it
        return Reason(effect, word, word_meaning(word))
    times = "once" if count == 1 else f"{count:,.0f} times"
    if by_presence:
        return Reason(effect, f"{word} occurs {times}", word_meaning(word), word)
    title = f"{word} occurs only {times}" if count else f"{word} never occurs"
    return Reason(effect, title, word_meaning(word))


def _value_text(variable: Variable, value: float) -> str:
    if np.isnan(value):
        return f"{variable.name} is missing"
    if variable.is_discrete:
        return f"{variable.name}: {variable.str_val(round(value))}"
    measurement = Measurement(variable.name, value, variable.attributes.get("unit", ""))
    return f"{variable.name}: {measurement.text}"
