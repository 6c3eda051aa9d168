"""The figures of a diagnostic study, drawn with Matplotlib because they are meant for print."""

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ...adapters.diagnosis.sheet import THREE_DECIMALS, Heading, significant
from ...adapters.diagnosis.study import DiagnosisStudy, QuantityStudy
from ...adapters.diagnosis.wording import disease_title, words_for
from ...core.validation.auc import roc_band
from ...core.validation.reliability import calibration_curve, net_benefit
from .style import class_color

if TYPE_CHECKING:
    from matplotlib.axes import Axes

GREY = "#808080"
_DASHES, _MARKERS = ["-", "--", "-.", ":"], "osD^v"  # for print without color
_estimate = Heading("", THREE_DECIMALS).text


class FigureTopic(NamedTuple):
    """What a figure shows. `learner` stands out, and a forest plot lists `diseases`."""

    study: Any
    learner: str
    disease: int
    diseases: Sequence[int | None] = ()

    def learners(self, disease: int | None = None) -> Iterator[tuple[str, dict[str, Any]]]:
        """The name and the look of each, or of those that were tested for a disease."""
        for index, name in enumerate(self.study.candidates):
            if disease is None or disease in self.study.findings(name):
                look = {"color": np.divide(class_color(index), 255)}
                yield name, look | {"ls": _DASHES[index % 4], "marker": _MARKERS[index % 5]}


def _line(look: dict[str, Any]) -> dict[str, Any]:
    return look | {"marker": ""}


def _dots(look: dict[str, Any]) -> dict[str, Any]:
    return look | {"ls": ""}


def _short(name: str) -> str:
    """Fit for a label: Matplotlib reads text between dollar signs as a formula."""
    cut = name if len(name) <= 36 else name[:35] + "…"
    return cut.replace("$", r"\$").lstrip("_")


def _square(axes: "Axes", x: str, y: str, title: str, low: float = 0, high: float = 1) -> None:
    margin = (high - low) / 50
    limits = low - margin, high + margin
    axes.plot(limits, limits, color=GREY, lw=0.8, ls=":")
    axes.set(xlabel=x, ylabel=y, title=_short(title), xlim=limits, ylim=limits, aspect="equal")


def draw_roc(axes: "Axes", subject: FigureTopic) -> None:
    from sklearn.metrics import roc_curve

    study, disease = subject.study, subject.disease
    for name, look in subject.learners(disease):
        (scores, ill, patients), found = study.cases(name, disease), study.findings(name)[disease]
        label = f"{_short(name)}: AUC {_estimate(found.auc)}"
        axes.plot(*roc_curve(ill, scores)[:2], label=label, **_line(look))
        point = 1 - found.specificity.value, found.sensitivity.value
        label = ""
        if name == subject.learner:
            band = roc_band(scores, ill, patients)
            axes.fill_between(*band, color=look["color"], alpha=0.18, lw=0, label="95% band")
            likeliest = study.outcomes[name].rule.calls_likeliest
            label = "Likeliest class" if likeliest else f"Threshold {significant(found.threshold)}"
        axes.plot(*point, label=label, zorder=3, **_dots(look))
    _square(axes, "1 − specificity", "Sensitivity", study.cohort.names[disease])


def draw_calibration(axes: "Axes", subject: FigureTopic) -> None:
    study, disease = subject.study, subject.disease
    for name, look in subject.learners(disease):
        predicted, observed = zip(*calibration_curve(*study.cases(name, disease)), strict=True)
        share, low, high = np.transpose([[*each] for each in observed])
        slope = Heading("", "{:z.2f}".format).text(study.findings(name)[disease].slope)
        label = _short(name) + (f": slope {slope}" if slope else "")
        axes.plot(predicted, share, label=label, ms=4, **look)
        if name == subject.learner:
            axes.vlines(predicted, low, high, color=look["color"], lw=1, label="95% intervals")
    _square(axes, "Predicted probability", "Observed share", study.cohort.names[disease])


def draw_decision_curve(axes: "Axes", subject: FigureTopic) -> None:
    study, disease, risks = subject.study, subject.disease, np.arange(1, 191) / 200
    for name, look in subject.learners(disease):
        scores, ill, _ = study.cases(name, disease)
        benefit = net_benefit(scores, ill, risks)
        axes.plot(risks, benefit, label=_short(name), **_line(look))
    everyone = net_benefit(np.ones(len(ill)), ill, risks)
    axes.plot(risks, everyone, color=GREY, lw=1, ls="--", label="Act on all")
    axes.axhline(0, color=GREY, lw=1, label="Act on none")
    axes.set(xlabel="Probability at which to act", ylabel="Net benefit", xlim=(0, risks[-1]))
    axes.set_box_aspect(1)
    axes.set(
        ylim=(-0.15 * ill.mean(), 1.05 * ill.mean()), title=_short(study.cohort.names[disease])
    )


def draw_forest(axes: "Axes", subject: FigureTopic) -> None:
    study, diseases, learners = subject.study, subject.diseases, list(subject.learners())
    lowest = 0.5
    for index, (name, look) in enumerate(learners):
        found, shift = study.findings(name), 0.7 * ((index + 0.5) / len(learners) - 0.5)
        places = np.array([place for place, each in enumerate(diseases) if each in found], int)
        value, low, high = np.reshape([[*found[diseases[p]].auc] for p in places], (-1, 3)).T
        axes.hlines(places + shift, low, high, color=look["color"], lw=1.2)
        axes.plot(value, places + shift, label=_short(name), ms=4, **_dots(look))
        lowest = low.min(initial=lowest)
    own = study.findings(subject.learner)
    titles = [
        _short(disease_title(study.cohort, each))
        + ("" if each is None else f" ({own[each].patients[0]})")
        for each in diseases
    ]
    axes.axvline(0.5, color=GREY, lw=0.8, ls=":")
    axes.set_yticks(range(len(diseases)), titles)
    axes.set(xlim=(lowest - 0.02, 1.01), ylim=(len(diseases) - 0.4, -0.6))
    words = words_for(study.cohort)
    axes.set(
        xlabel="AUC, with its 95% interval", ylabel=f"{words.disease.title()} ({words.patient}s)"
    )
    figures = axes.secondary_yaxis("right")
    figures.set_yticks(range(len(diseases)), [_estimate(own[each].auc) for each in diseases])
    figures.tick_params(length=0)
    figures.spines["right"].set_visible(False)
    if len(learners) > 1:
        figures.set_ylabel(_short(subject.learner))


def draw_agreement(axes: "Axes", subject: FigureTopic) -> None:
    study, name = subject.study, subject.learner
    measured, (predicted, low, high) = study.cohort.y, study.predictions(name).T
    color, target = dict(subject.learners())[name]["color"], study.cohort.data.domain.class_var.name
    if not np.isnan(low).all():
        axes.vlines(measured, low, high, color=color, alpha=0.25, lw=1, label="Prediction interval")
    rmse = Heading("", significant).text(study.errors(name).rmse)
    axes.plot(measured, predicted, "o", ms=3, color=color, label=f"{_short(name)}: RMSE {rmse}")
    span = np.nanpercentile([measured, predicted, low, high], [0, 100]) + [0, 1e-12]
    _square(axes, "Measured", "Predicted", target, *span)


def draw_errors(axes: "Axes", subject: FigureTopic) -> None:
    study = subject.study
    for name, look in subject.learners():
        predicted = study.predictions(name)[:, 0]
        errors = predicted - study.cohort.y
        axes.plot(predicted, errors, label=_short(name), ms=3, alpha=0.7, **_dots(look))
    axes.axhline(0, color=GREY, lw=0.8, ls=":")
    title = _short(study.cohort.data.domain.class_var.name)
    axes.set(xlabel="Predicted", ylabel="Predicted less measured", title=title)


FOREST = "Forest plot"
type Drawing = Callable[["Axes", FigureTopic], None]
DRAWINGS: dict[type, dict[str, Drawing]] = {
    DiagnosisStudy: {
        "ROC curve": draw_roc,
        "Calibration": draw_calibration,
        "Decision curve": draw_decision_curve,
        FOREST: draw_forest,
    },
    QuantityStudy: {"Predicted against measured": draw_agreement, "Errors": draw_errors},
}


def size_in_inches(kind: str, subject: FigureTopic) -> tuple[float, float]:
    """For print: one column of a journal, or two for a forest plot."""
    learners = len(subject.study.candidates)
    if kind == FOREST:
        return 7, 1 + 0.18 * learners + len(subject.diseases) * (0.13 + 0.07 * learners)
    return 3.4, 3.9 + 0.18 * learners
