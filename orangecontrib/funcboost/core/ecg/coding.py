"""From the beats of a cohort's recordings to rows of word counts that hide each one's length."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike
from typing import NamedTuple

import numpy as np

from ...saved import Stored
from ..files.recordings.reader import read_ecg
from ..inputs import Progress, no_progress
from ..parameters import check_parameters, parameter
from ..signals.beats import Beats
from .codogram import INTERVALS_ONLY, USPENSKIY, alphabet_of, codogram, usual_alphabet, words_in

GOOD, FAIR, UNUSABLE = VERDICTS = ("good", "fair", "unusable")
STANDARD_WORDS = 597  # the trigrams of Uspenskiy's 601 beats
STRIP = 30.0  # clean seconds that make a recording usable, however much else is lost
ALPHABETS = {"uspenskiy": USPENSKIY, "intervals": INTERVALS_ONLY}


class Coded(NamedTuple):
    """All that counting needs of a recording, so that its beats are found only once."""

    codograms: dict[str, str]  # by alphabet
    verdict: str
    reason: str = ""
    beats: float = np.nan
    heart_rate: float = np.nan

    @classmethod
    def of_beats(cls, beats: Beats) -> "Coded":
        alphabets = {usual_alphabet(beats), INTERVALS_ONLY}
        codograms = {alphabet: codogram(beats, alphabet) for alphabet in alphabets}
        return cls(codograms, *judge(beats), len(beats), float(beats.heart_rate))

    @classmethod
    def of_file(
        cls,
        path: str | PathLike,
        lead: str | None = None,
        rate: float | None = None,
        progress: Progress = no_progress,
    ) -> "Coded":
        try:
            return cls.of_beats(read_ecg(path, lead, rate, progress).beats(progress))
        except ValueError as error:
            return cls({}, UNUSABLE, str(error))

    @classmethod
    def of_text(cls, text: str) -> "Coded":
        alphabet = alphabet_of(text)
        try:
            found = len(words_in(text, alphabet, 1))
        except ValueError as error:
            return cls({}, UNUSABLE, str(error))
        if not found:
            return cls({}, UNUSABLE, "The codogram is empty.")
        return cls({alphabet: text}, GOOD, "", found + 2 * len(text.split()))


def judge(beats: Beats) -> tuple[str, str]:
    """One of `VERDICTS`, and the reason for any but the best."""
    if beats.fault:
        return UNUSABLE, beats.fault
    if not beats.linked.any():
        return UNUSABLE, "No heartbeats were found: the trace is noise, flat or too short."
    share = beats.usable_share
    if share >= 0.9:
        return GOOD, ""
    enough = share >= 0.6 or share * beats.duration >= STRIP
    return FAIR if enough else UNUSABLE, f"{1 - share:.0%} of the recording is noise or missing."


class Counts(NamedTuple):
    """The rows of one recording: none if it is unusable."""

    rows: np.ndarray
    verdict: str
    reason: str


@dataclass(frozen=True)
class Coding(Stored):
    rows: str = parameter(
        "equal",
        "Rows",
        choices={
            "equal": "A recording, equally many words",
            "whole": "A recording, all its words",
            "windows": "A window, equally many words",
        },
        hint="With all its words, a learner can tell recordings apart by their length.",
    )
    words: int | None = parameter(
        None,
        "Words a row",
        low=1,
        high=1_000_000,
        hint="Automatic: 597, or as many as nearly all of the recordings have.",
    )
    length: int = parameter(3, "Letters a word", low=1, high=5)
    alphabet: str = parameter(
        "auto",
        "Alphabet",
        choices={
            "auto": "Automatic",
            "uspenskiy": "Amplitudes and intervals (A-F)",
            "intervals": "Intervals only (U-Z)",
        },
        hint="Automatic: intervals only where most recordings are RR lists.",
    )

    @property
    def letters(self) -> str:
        return ALPHABETS[self.alphabet]

    def beats_for(self, words: int) -> int:
        """How many beats with no gap give so many words."""
        return words + self.length + 1

    def settled(self, cohort: Sequence[Coded]) -> "Coding":
        """With all that is automatic decided, from the recordings and never their classes."""
        check_parameters(self)
        usable = [coded for coded in cohort if coded.verdict != UNUSABLE]
        coding = self
        if self.alphabet == "auto":
            lists = sum(USPENSKIY not in coded.codograms for coded in usable)
            coding = replace(self, alphabet="intervals" if 2 * lists > len(usable) else "uspenskiy")
        if self.rows == "whole":
            return replace(coding, words=None)
        if self.words is not None:
            return coding
        totals = [total for coded in usable if (total := coding._total(coded))] or [STANDARD_WORDS]
        few, low = np.quantile(totals, [0.02, 0.25], method="lower")
        # The second term keeps a stub or two in a small cohort from setting the length of all.
        return replace(coding, words=int(min(STANDARD_WORDS, max(few, low // 3))))

    def count(self, coded: Coded) -> Counts:
        """A recording's rows under a settled coding."""
        columns, reason = len(self.letters) ** self.length, coded.reason
        if coded.verdict == UNUSABLE:
            pass
        elif self.letters not in coded.codograms:
            reason = f"It cannot be written in the letters {self.letters}. Change the alphabet."
        elif (total := self._total(coded)) < (self.words or 1):
            needed = self.words or 1
            reason = (
                f"Too short: it gives {total} words, and {needed} are needed. "
                f"That takes {self.beats_for(needed)} clean beats in a row."
            )
        else:
            rows, size = self.row_count(coded), self.words or total
            words = words_in(coded.codograms[self.letters], self.letters, self.length)
            cells = words[: rows * size].reshape(rows, size) + columns * np.arange(rows)[:, None]
            counts = np.bincount(cells.ravel(), minlength=rows * columns).reshape(rows, columns)
            return Counts(counts, coded.verdict, reason)
        return Counts(np.empty((0, columns), int), UNUSABLE, reason)

    def row_count(self, coded: Coded) -> int:
        """For a usable recording."""
        return self._total(coded) // self.words if self.rows == "windows" and self.words else 1

    def _total(self, coded: Coded) -> int:
        stretches = coded.codograms.get(self.letters, "").split()
        return sum(max(0, len(stretch) - self.length + 1) for stretch in stretches)
