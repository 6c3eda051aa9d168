"""The choice of a derivative by leave-one-out, for the learners that keep reference curves."""

from dataclasses import dataclass

import numpy as np

from ..base import DERIVATIVES
from ..curves.views import CurveSample, View
from ..inputs import Progress, no_progress
from ..parameters import parameter
from ..rows import LabelledRows
from .rule import Rule, RuleLearner

SEARCH_ROWS = 400  # curves left out in turn


@dataclass(eq=False, repr=False)
class SearchingLearner(RuleLearner):
    derivative: int | str = parameter(
        "auto", "Derivative", choices={"auto": "Chosen by leave-one-out", **DERIVATIVES}
    )

    def tuned_rule(
        self,
        sample: CurveSample,
        views: tuple[View, ...],
        labelled: LabelledRows,
        probes: LabelledRows,
    ) -> tuple[Rule, np.ndarray]:
        """A rule on these views, and its probabilities for each probe without its own patient."""
        raise NotImplementedError

    def orders(self) -> tuple[int, ...]:
        return (0, 1, 2) if self.derivative == "auto" else (int(self.derivative),)

    def full_rule(
        self, sample: CurveSample, labelled: LabelledRows, progress: Progress = no_progress
    ) -> Rule:
        probes = labelled.at_most(SEARCH_ROWS, np.random.default_rng(0))
        tried = []
        for done, order in enumerate(self.orders()):
            progress(done / len(self.orders()))
            rule, probabilities = self.tuned_rule(sample, sample.whole(order), labelled, probes)
            error = round(probes.error(probabilities.argmax(axis=0)), 9)
            tried.append(((error, round(float(brier(probabilities, probes)), 5)), rule))
        return min(tried, key=lambda pair: pair[0])[1]

    @property
    def derivative_(self) -> int:
        return self.rule_.views[0].order

    def summary(self) -> dict[str, str]:
        return {"Derivative": DERIVATIVES[self.derivative_]}


def brier(probabilities: np.ndarray, labelled: LabelledRows) -> np.ndarray:
    squared_errors = ((probabilities - labelled.members) ** 2).sum(axis=-2)
    return squared_errors @ labelled.weights / labelled.weights.sum()
