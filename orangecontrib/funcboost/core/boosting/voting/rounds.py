"""Rounds that vote, and their trial on held-out curves."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ...curves.views import CurveSample
from ...learners.rule import Rule
from ...rows import LabelledRows, winners
from ...validation.calibration import fit_calibration
from ...validation.stopping import History, choose

UNTESTED_SHARPNESS = 4.0  # a unanimous vote of two classes then means 98%


@dataclass(frozen=True)
class Round:
    rule: Rule
    vote: float
    predicted: np.ndarray


def tallies(rounds: list[Round], labelled: LabelledRows, count: int) -> Iterator[np.ndarray]:
    """Each class's share of the votes after round 1 to `count`. A run that ended stays as it is."""
    tally = np.zeros((labelled.n_classes, len(labelled)))
    total = 0.0
    for number in range(count):
        if number < len(rounds):
            tally[rounds[number].predicted, np.arange(len(labelled))] += rounds[number].vote
            total += rounds[number].vote
        yield tally / (total or 1)


@dataclass(frozen=True)
class FoldVotes:
    """What the rounds of one fold, and the learner alone, said of the held-out cases."""

    labelled: LabelledRows
    rounds: list[Round]
    alone: np.ndarray

    @classmethod
    def of(
        cls, rounds: list[Round], unboosted: Rule, sample: CurveSample, held: LabelledRows
    ) -> "FoldVotes":
        said = [Round(r.rule, r.vote, winners(r.rule.scores(sample, held.rows))) for r in rounds]
        return cls(held, said, winners(unboosted.scores(sample, held.rows)))

    def mistakes(self, count: int) -> np.ndarray:
        """A row for the learner alone, then one for each round."""
        boosted = map(winners, tallies(self.rounds, self.labelled, count))
        return np.array([self.alone, *boosted]) != self.labelled.codes

    def tally(self, count: int) -> np.ndarray:
        return deque(tallies(self.rounds, self.labelled, count), maxlen=1).pop()


def judge(
    rounds: list[Round], labelled: LabelledRows, trials: list[FoldVotes], most: int
) -> tuple[History, float]:
    """How many rounds to keep, and the factor that turns their tally into log odds."""
    count = len(rounds)
    training = np.array(
        [labelled.error(winners(tally)) for tally in tallies(rounds, labelled, count)]
    )
    ended = "" if count == most else f"Round {count + 1} was no better than chance. "
    if not trials:
        reason = ended + "No curves were held out to choose the number of rounds."
        return History(training, np.empty(0), None, count, reason), UNTESTED_SHARPNESS

    held = LabelledRows.joined([trial.labelled for trial in trials])
    mistakes = np.hstack([trial.mistakes(count) for trial in trials])
    errors = mistakes @ held.weights / held.weights.sum()
    # Only doublings compete: neighboring rounds differ by luck alone.
    candidates = [0, *sorted({count >> halvings for halvings in range(4)} - {0})]
    kept = candidates[choose(1.0 * mistakes[candidates], held.weights, held.patients)]
    if kept == 0:
        reason = "The learner alone did better on held-out curves, so it is used as it is."
    elif kept < count:
        reason = "More rounds raised the error on held-out curves."
    else:
        reason = "Neither fewer rounds nor the learner alone did clearly better on held-out curves."
    history = History(training, errors[1:], float(errors[0]), kept, ended + reason)
    tally = np.hstack([trial.tally(kept or 1) for trial in trials])
    return history, fit_calibration(tally, held.codes, held.weights, intercepts=False)[0]
