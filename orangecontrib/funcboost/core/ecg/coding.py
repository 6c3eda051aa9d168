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
from ..signals.beats import Beats, common_length, stretches_of
from .codogram import (
    INTERVALS_ONLY,
    USPENSKIY,
    all_words,
    alphabet_of,
    codogram,
    usual_alphabet,
    words_in,
)

GOOD, FAIR, UNUSABLE = VERDICTS = ("good", "fair", "unusable")
STANDARD_WORDS = 597  # the trigrams of Uspenskiy's 601 beats
STRIP = 30.0  # clean seconds that make a recording usable, however much else is lost
ALPHABETS = {"uspenskiy": USPENSKIY, "intervals": INTERVALS_ONLY}
USUAL_INTERVAL = 0.8  # seconds
OVERLAPS = 5  # windows over each beat, so that some lie within a short episode
LONG_GAP = 30.0  # seconds: no span of a timeline bridges such a gap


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


class Coded(NamedTuple):
    """All that counting needs of a recording, so that its beats are found only once.

    Parameters
    ----------
    codograms : dict
        The text in each alphabet that can spell the recording.
    verdict, reason : str
        "good", "fair" or "unusable", and the reason for any but the first.
    beats, heart_rate : float
        How many beats it has, and how many a minute.
    spans : ndarray
        The start and stop of each letter's interval, in seconds.
    """

    codograms: dict[str, str]
    verdict: str
    reason: str = ""
    beats: float = np.nan
    heart_rate: float = np.nan
    spans: np.ndarray = np.empty((0, 2))

    @classmethod
    def of_beats(cls, beats: Beats) -> "Coded":
        """From `Beats`."""
        alphabets = {usual_alphabet(beats), INTERVALS_ONLY}
        codograms = {alphabet: codogram(beats, alphabet) for alphabet in alphabets}
        lettered = np.flatnonzero(beats.linked[1:] & beats.linked[:-1])
        spans = beats.times[lettered[:, None] + np.arange(1, 3)]
        return cls(codograms, *judge(beats), len(beats), float(beats.heart_rate), spans)

    @classmethod
    def of_file(
        cls,
        path: str | PathLike,
        lead: str | None = None,
        rate: float | None = None,
        progress: Progress = no_progress,
    ) -> "Coded":
        """From a file, with the arguments of `read_ecg`. One that cannot be read is unusable."""
        try:
            return cls.of_beats(read_ecg(path, lead, rate, progress).beats(progress))
        except ValueError as error:
            return cls({}, UNUSABLE, str(error))

    @classmethod
    def of_text(cls, text: str) -> "Coded":
        """From a ready-made codogram, whose beats are taken to come at a usual rate."""
        alphabet = alphabet_of(text)
        try:
            found = len(words_in(text, alphabet, 1))
        except ValueError as error:
            return cls({}, UNUSABLE, str(error))
        if not found:
            return cls({}, UNUSABLE, "The codogram is empty.")
        spans = USUAL_INTERVAL * (np.arange(found)[:, None] + [0, 1])
        return cls({alphabet: text}, GOOD, "", found + 2 * len(text.split()), spans=spans)

    @property
    def seconds(self) -> float:
        """The time that its letters take."""
        return float(np.diff(self.spans).sum())


class Counts(NamedTuple):
    """The rows of one recording: none if it is unusable."""

    rows: np.ndarray
    verdict: str
    reason: str
    spans: np.ndarray = np.empty((0, 2))  # start and stop of what each row stands for, in seconds

    def within(self, start: float = -np.inf, stop: float = np.inf) -> "Counts":
        """Only the rows that overlap a stretch of time, or else the nearest one."""
        distances = np.maximum(start - self.spans[:, 1], self.spans[:, 0] - stop)
        kept = (distances < 0) | (distances == distances.min(initial=np.inf))
        return self._replace(rows=self.rows[kept], spans=self.spans[kept])


@dataclass(frozen=True)
class Coding(Stored):
    """How codograms become rows of word counts.

    Parameters
    ----------
    rows : {"spread", "equal", "whole", "windows"}
        A row holds `words` words that are spread evenly over `seconds` of a recording, its first
        `words` words, all its words, or one of its windows of `words` words.
    words : int, optional
        By default 597, or as many as nearly all of the recordings have.
    length : int
        Letters a word.
    alphabet : {"auto", "uspenskiy", "intervals"}
        By default intervals alone where most recordings are RR lists.
    seconds, interval : float
        The length that nearly all of the cohort's recordings reach, and their usual interval.
        `settled` fills them in.
    """

    VERSION = 2  # `seconds` and `interval` are new, and older codings keep their defaults

    rows: str = parameter(
        "spread",
        "Rows",
        choices={
            "spread": "A recording, equally many words",
            "equal": "A recording, its first words",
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
    seconds: float | None = None
    interval: float = USUAL_INTERVAL

    @property
    def letters(self) -> str:
        return ALPHABETS[self.alphabet]

    @property
    def all_words(self) -> list[str]:
        """The word of each column."""
        return all_words(self.letters, self.length)

    @property
    def width(self) -> int:
        """How many different words there are."""
        return len(self.letters) ** self.length

    def settled(self, cohort: Sequence[Coded]) -> "Coding":
        """With all that is automatic decided, from the recordings and never their classes."""
        check_parameters(self)
        usable = [coded for coded in cohort if coded.verdict != UNUSABLE]
        coding = self
        if self.alphabet == "auto":
            lists = sum(USPENSKIY not in coded.codograms for coded in usable)
            coding = replace(self, alphabet="intervals" if 2 * lists > len(usable) else "uspenskiy")
        usable = [coded for coded in usable if coding._total(coded)]
        if not usable:
            return coding
        totals = [coding._total(coded) for coded in usable]
        words = self.words or int(min(STANDARD_WORDS, common_length(totals)))
        lengths = [np.ptp(coded.spans[[0, -1]]) for coded in usable]
        intervals = [coded.seconds / len(coded.spans) for coded in usable]
        return replace(
            coding,
            words=None if self.rows == "whole" else words,
            seconds=round(common_length(lengths), 1),
            interval=round(float(np.median(intervals)), 3),
        )

    def count(self, coded: Coded) -> Counts:
        """A recording's rows under a settled coding."""
        if reason := self._obstacle(coded):
            return Counts(np.empty((0, self.width), int), UNUSABLE, reason)
        words, spans = self._words(coded)
        size = min(self.words or len(words), len(words))
        if self.rows == "windows":
            ranges = size * (np.arange(len(words) // size)[:, None] + [0, 1])
        elif self.rows == "spread" and coded.seconds > self.longest_for_one_row:
            # Words from further apart are more varied, which would betray the length.
            clock = np.diff(spans).cumsum()
            middle = clock[-1] / 2 + np.array([[-0.5, 0.5]]) * self.seconds
            ranges = clock.searchsorted(middle)
        else:
            ranges = np.array([[0, size if self.rows == "equal" else len(words)]])
        first, stop = ranges.astype(int).T
        covered = np.column_stack([spans[first, 0], spans[stop - 1, 1]])
        return Counts(self._counted(words, ranges), coded.verdict, coded.reason, covered)

    def cover(self, coded: Coded) -> Counts:
        """Rows like those of the training recordings, from windows that cover all of this one.

        The windows overlap, and each stands for the span nearest to its middle.
        """
        if self._obstacle(coded) or coded.seconds <= self.longest_for_one_row:
            counts = self.count(coded)
            if not len(counts.rows):
                return counts
            whole = np.array([[coded.spans[0, 0], coded.spans[-1, 1]]])
            return counts._replace(rows=counts.rows[:1], spans=whole)
        words, spans = self._words(coded)
        ranges = self._overlapping(spans)
        borders = (ranges[1:].sum(axis=1) + ranges[:-1].sum(axis=1)) // 4
        gaps = np.flatnonzero(spans[1:, 0] - spans[:-1, 1] > LONG_GAP) + 1
        edges = np.unique(np.concatenate([[0, len(words)], borders, gaps]))
        rows = self._counted(words, ranges[borders.searchsorted(edges[:-1], "right")])
        covered = np.column_stack([spans[edges[:-1], 0], spans[edges[1:] - 1, 1]])
        return Counts(rows, coded.verdict, coded.reason, covered)

    @property
    def longest_for_one_row(self) -> float:
        """Seconds: a recording no longer than this is read as the training recordings were."""
        if self.seconds is None:  # a model of version 0.1, which read the start of any recording
            return np.inf if self.rows == "whole" else 120.0
        return 0.0 if self.rows == "windows" else 1.25 * self.seconds

    def row_count(self, coded: Coded) -> int:
        """For a usable recording."""
        return max(1, self._total(coded) // (self.words or 1)) if self.rows == "windows" else 1

    def _obstacle(self, coded: Coded) -> str:
        """Why a recording gives no row, or ""."""
        if coded.verdict == UNUSABLE:
            return coded.reason
        if self.letters not in coded.codograms:
            return f"It cannot be written in the letters {self.letters}. Change the alphabet."
        total, words = self._total(coded), self.words or 1
        if total >= words:
            return ""
        # A slow heart is not at fault, if a usual one would have given the words in the time.
        if total and (len(coded.spans) + 2) * 60 / coded.heart_rate >= words * self.interval:
            return ""
        return (
            f"Too short: it gives {total} words, and {words} are needed. "
            f"That takes about {(words + self.length + 1) * self.interval:.0f} clean seconds."
        )

    def _words(self, coded: Coded) -> tuple[np.ndarray, np.ndarray]:
        """Each word's column, and the span of its first letter."""
        text = coded.codograms[self.letters]
        sizes = np.array([len(stretch) for stretch in text.split()])
        left = np.repeat(sizes.cumsum(), sizes) - np.arange(sizes.sum())
        return words_in(text, self.letters, self.length), coded.spans[left >= self.length]

    def _overlapping(self, spans: np.ndarray) -> np.ndarray:
        """Ranges of words that take as long as a training recording, or a window's words."""
        if self.rows in ("spread", "whole") and self.seconds:
            clock, size = np.append(0, np.diff(spans).cumsum()), self.seconds
        else:
            clock, size = np.arange(len(spans) + 1), self.words or 1
        hop = size / OVERLAPS
        starts = np.unique(stretches_of(clock[-1] - size + hop, hop)[:, 0].round())
        firsts = clock.searchsorted(starts).clip(0, len(spans) - 1)
        lasts = clock.searchsorted(clock[firsts] + size).clip(0, len(spans))
        return np.column_stack([firsts, lasts])

    def _counted(self, words: np.ndarray, ranges: np.ndarray) -> np.ndarray:
        """A row for each range of words. Even steps skip some of many, and repeat some of few."""
        rows = np.empty((len(ranges), self.width), int)
        for row, (first, last) in zip(rows, ranges.tolist(), strict=True):
            size = self.words or last - first
            taken = first + (2 * np.arange(size) + 1) * (last - first) // (2 * size)
            row[:] = np.bincount(words[taken], minlength=self.width)
        return rows

    def _total(self, coded: Coded) -> int:
        stretches = coded.codograms.get(self.letters, "").split()
        return sum(max(0, len(stretch) - self.length + 1) for stretch in stretches)
