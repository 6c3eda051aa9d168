"""A run of rounds that vote, and what held-out curves say of it."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from ...learners.rule import Rule
from ...rows import LabelledRows, winners
from ...validation.calibration import fit_calibration
from ...validation.stopping import History, choose

UNTESTED_SHARPNESS = 4.0  # a unanimous vote of two classes then means 98%


@dataclass
class Run:
    """Boosting on all rows but those `held` out. Each round predicts every row."""

    held: np.ndarray
    rules: list[Rule] = field(default_factory=list)  # only in the run that becomes the model
    votes: list[float] = field(default_factory=list)
    predictions: list[np.ndarray] = field(default_factory=list)
    failures: int = 0  # draws in a row that did not beat chance

    def tallies(self, rows: np.ndarray, classes: int, count: int) -> Iterator[np.ndarray]:
        """Each class's share of the votes after round 1 to `count`, or after the run's last."""
        tally, total = np.zeros((classes, rows.sum())), 0.0
        codes = np.arange(classes)[:, None]
        for number in range(count):
            if number < len(self.votes):
                tally += self.votes[number] * (self.predictions[number][rows] == codes)
                total += self.votes[number]
            yield tally / (total or 1)


def judge(
    final: Run, folds: list[Run], alone: list[np.ndarray], labelled: LabelledRows, most: int
) -> tuple[History, float]:
    """How many rounds to keep, and the factor that turns their tally into log odds.

    `alone` holds what the learner predicts without boosting, for each fold's held-out rows.
    """
    count, classes, learned = len(final.votes), labelled.n_classes, labelled[~final.held]
    training = np.array(
        [learned.error(winners(t)) for t in final.tallies(~final.held, classes, count)]
    )
    ended = "" if count == most else f"Round {count + 1} was no better than chance. "
    if not folds:
        reason = ended + "No curves were held out to choose the number of rounds."
        return History(training, np.empty(0), None, count, reason), UNTESTED_SHARPNESS

    def held_out_tallies(count: int) -> Iterator[np.ndarray]:
        by_fold = (run.tallies(run.held, classes, count) for run in folds)
        return map(np.hstack, zip(*by_fold, strict=True))

    held = LabelledRows.joined([labelled[run.held] for run in folds])
    mistakes = np.array([np.hstack(alone), *map(winners, held_out_tallies(count))]) != held.codes
    errors = mistakes @ held.weights / held.weights.sum()
    # Only doublings compete: neighboring rounds differ by luck alone.
    candidates = [0, *sorted({count >> halvings for halvings in range(4)} - {0})]
    kept = candidates[choose(mistakes[candidates].astype(float), held.weights, held.patients)]
    if kept == 0:
        reason = "The learner alone did better on held-out curves, so it is used as it is."
    elif kept < count:
        reason = "More rounds raised the error on held-out curves."
    else:
        reason = "Neither fewer rounds nor the learner alone did clearly better on held-out curves."
    tally = deque(held_out_tallies(kept or 1), maxlen=1).pop()
    sharpness, _ = fit_calibration(tally, held.codes, held.weights, intercepts=False)
    return History(training, errors[1:], float(errors[0]), kept, ended + reason), sharpness
