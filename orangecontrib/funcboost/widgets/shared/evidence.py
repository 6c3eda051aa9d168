"""An explanation in words: what Explain Curves says above its plot, and lists beside it."""

from dataclasses import dataclass

import numpy as np

from ...adapters.curves.explanations import Appraisal, Explanation, Verdict, total_evidence
from ...adapters.curves.groups import ORDERS, span_text
from ...core.boosting.explain import LEAST_SHARE, Contributions, Stretch
from ...core.roles import NO, YES
from .report import percent


@dataclass(frozen=True, eq=False)
class Findings:
    appraisal: Appraisal
    name: str  # of the class or diagnosis that the user chose
    explanation: Explanation
    verdict: Verdict | None

    @property
    def by_chance(self) -> bool:
        """Whether the model fails on held-out curves. For one curve, new labels have no say."""
        importance = self.explanation.importance
        counts = self.verdict is None or bool(self.appraisal.trained.all())
        return importance is not None and counts and not importance.beats_chance

    @property
    def stretches(self) -> list:
        shown = self.verdict or self.explanation.importance
        return shown.stretches if shown and not self.by_chance else []

    def caption(self) -> str:
        sentences = [self._one_curve(self.verdict) if self.verdict else self._all_curves()]
        if not self.appraisal.is_boosted:
            sentences.append("Only a boosted model can tell which stretches it relies on.")
        elif self.by_chance:
            sentences.append(
                "On held-out curves the model does no better than chance, so no stretch is marked."
            )
        return " ".join(sentences)

    def _all_curves(self) -> str:
        importance, output = self.explanation.importance, self.explanation.output
        if importance is None and self.appraisal.is_boosted:
            return (
                "Select a curve to see its stretches. To find those of all curves, the data needs "
                "targets that the model knows, and that differ."
            )
        if importance is None or self.by_chance:
            return "Mean curves."
        subject = "the classes apart" if output is None else self._name(output)
        if not importance.stretches:
            return f"Mean curves. Only the columns beside the curve tell {subject}."
        return f"Mean curves, and the stretches that tell {subject} in held-out curves."

    def _one_curve(self, verdict: Verdict) -> str:
        name = self._name(verdict.output)
        text = f"The prediction of {name} for this curve is {verdict.estimate:.4g}."
        if self.appraisal.model.diagnoses:
            text = f"The probability of {name} in this curve is {percent(verdict.estimate)}."
        if verdict.trust < 0.99:
            text += (
                f" The curve is so unlike the training curves that only {verdict.trust:.0%} of "
                "that comes from its score, and the rest is the training average."
            )
        return text

    def _name(self, output: int) -> str:
        """A bare "yes" needs its column's name."""
        name, column = self.appraisal.names[output], self.appraisal.model.domain.class_var
        return f"{column.name} = {name}" if column and name.lower() in YES | NO else name

    def evidence(self) -> tuple[list[str], list[tuple[str, ...]]]:
        """Headings and rows. The stretches come first, in their order."""
        if self.verdict and self.verdict.contributions and not self.by_chance:
            terms = self._terms(self.verdict.contributions)
            return ["Evidence", "Seen in", "Adds"], [(*at, f"{a:+.3g}") for at, a in terms]
        if (importance := self.explanation.importance) is None or self.by_chance:
            return [], []
        rows: list[tuple[str, ...]] = [
            (*self._place(each), f"{each.share:.0%}", f"{each.found} of {each.folds}")
            for each in self.stretches
        ]
        named = self._columns(self.appraisal.model.by_extra_column(importance.extra), LEAST_SHARE)
        rows += [(name, "Column", f"{share:.0%}", "") for name, share in named]
        return ["Evidence", "Seen in", "Share", "Folds"], rows

    def _terms(self, parts: Contributions) -> list[tuple[tuple[str, str], float]]:
        """All but the last add up to the last."""
        total = total_evidence(parts)
        terms = [(self._place(each), total * each.share) for each in self.stretches]
        terms.append((("Rest of the curve", ""), parts.places.sum() - sum(a for _, a in terms)))
        named = self._columns(parts.extra, LEAST_SHARE * total)
        terms += [((name, "Column"), amount) for name, amount in named]
        if len(named) < len(parts.extra):
            terms.append((("Other columns", ""), parts.extra.sum() - sum(a for _, a in named)))
        return [
            *terms,
            (("Before any evidence", ""), parts.base),
            ((self._score_name, ""), parts.score),
        ]

    def _place(self, stretch: Stretch) -> tuple[str, str]:
        data = self.explanation.groups
        span = span_text(stretch.start, stretch.stop, data.grid, data.axis.unit)
        channel = data.channels[stretch.channel]
        return f"{channel}: {span}" if channel else span, ORDERS[stretch.order]

    @property
    def _score_name(self) -> str:
        model = self.appraisal.model
        if not model.diagnoses:
            return "Sum: the prediction"
        many = model.domain.has_discrete_class and len(self.appraisal.names) > 2
        return "Sum: the class's score" if many else "Sum: the log odds"

    def _columns(self, amounts: np.ndarray, least: float) -> list[tuple[str, float]]:
        """Those beside the curve that count, the largest first."""
        pairs = zip((var.name for var in self.appraisal.model.extra), amounts.tolist(), strict=True)
        return sorted((pair for pair in pairs if abs(pair[1]) >= least), key=lambda p: -abs(p[1]))
