"""Word counts as features that a model computes by itself from new recordings."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from Orange.data import ContinuousVariable, Domain, Table

from ...core.ecg import columns as names
from ...core.ecg.coding import ALPHABETS, Coded, Coding
from ...core.ecg.codogram import all_words
from ...core.ecg.counts import count_cohort, differs_by_class
from ...core.inputs import Progress, no_progress
from ...saved import Stored
from ..tables import Mismatch
from .features import RecordingFeature, stated_quality
from .tables import (
    common_lead,
    derived_table,
    find_column,
    for_each_recording,
    has_recordings,
    numbers,
    sources,
    target_matrix,
    texts,
)


@dataclass(frozen=True)
class WordCounter(Stored):
    """Counts a table's words as those of the training data were counted."""

    coding: Coding  # settled
    column: str | None = None  # of ready-made codograms
    lead: str = ""  # of the training recordings, where it matters

    @classmethod
    def of(cls, table: Table, coding: Coding, column: str | None = None) -> "WordCounter":
        timing_only = coding.alphabet == "intervals"
        return cls(coding, column, "" if column or timing_only else common_lead(table))

    def variables(self) -> list[ContinuousVariable]:
        return [
            ContinuousVariable(
                word, number_of_decimals=0, compute_value=RecordingFeature(self, index)
            )
            for index, word in enumerate(all_words(self.coding.letters, self.coding.length))
        ]

    def __call__(self, table: Table) -> np.ndarray:
        return self.assess(table)[0]

    def assess(self, table: Table) -> tuple[np.ndarray, list[tuple[str, str]]]:
        """The counts, NaN for an unusable recording, and each row's verdict and reason."""
        coding = self.coding
        column = self.column if self.column and self.column in table.domain else None
        can_code = column or has_recordings(table.domain)
        ready = _ready_counts(table, coding)
        if ready is not None and (not can_code or self._counted_alike(table, ready)):
            return ready, stated_quality(table)
        if not can_code:
            wanted = f"the column '{self.column}' or " if self.column else ""
            raise Mismatch(f"This model needs {wanted}recordings from Import ECG.")
        counted = [coding.count(coded) for coded in code_rows(table, column, lead=self.lead)]
        windows = np.nan_to_num(numbers(table, names.WINDOW), nan=1).astype(int) - 1
        counts = np.full((len(table), len(coding.letters) ** coding.length), np.nan)
        for row, (each, window) in enumerate(zip(counted, windows, strict=True)):
            if len(each.rows):
                counts[row] = each.rows[np.clip(window, 0, len(each.rows) - 1)]
        return counts, [(each.verdict, each.reason) for each in counted]

    def _counted_alike(self, table: Table, counts: np.ndarray) -> bool:
        if has_recordings(table.domain) and sources(table, self.lead) != sources(table):
            return False
        return bool((counts.sum(axis=1) == self.coding.words).all())


class Codograms(NamedTuple):
    data: Table | None
    unusable: Table | None
    coding: Coding  # settled
    confounded: list[str]  # what differs between the classes and should not


def _recording_feature(domain: Domain) -> ContinuousVariable | None:
    """A feature that a model with this domain computes from the recordings, if it has any."""
    for var in domain.attributes:
        while var is not None and not isinstance(var.compute_value, RecordingFeature):
            var = getattr(var.compute_value, "variable", None)  # through preprocessors
        if var is not None:
            return var
    return None


def beats_read(domain: Domain) -> int | None:
    """How many beats a model with this domain reads for a row. None if there is no such limit."""
    var = _recording_feature(domain)
    counter = None if var is None else var.compute_value.compute_shared
    if isinstance(counter, WordCounter) and counter.coding.words:
        return counter.coding.beats_for(counter.coding.words)
    return None


def recording_quality(table: Table, domain: Domain) -> list[tuple[str, str]]:
    """Each row's verdict and its reason, for a model with this domain."""
    var = _recording_feature(domain)
    if var is not None and var not in table.domain:
        return var.compute_value.compute_shared.assess(table)[1]
    if find_column(table.domain, names.QUALITY) is None and has_recordings(table.domain):
        return [(coded.verdict, coded.reason) for coded in code_rows(table)]
    return stated_quality(table)


def code_rows(
    table: Table, column: str | None = None, progress: Progress = no_progress, lead: str = ""
) -> list[Coded]:
    """Each row's codogram, from a text column or else from its recording: the slow step."""
    if column:
        return [Coded.of_text(text) for text in texts(table, column)]
    return for_each_recording(
        lambda source, poll: Coded.of_file(*source, poll), table, progress, lead
    )


def count_rows(
    table: Table,
    coded: list[Coded],
    coding: Coding,
    column: str | None = None,
    progress: Progress = no_progress,
) -> Codograms:
    found = count_cohort(coded, coding, progress)
    features = WordCounter.of(table, found.coding, column).variables()
    data = derived_table(table, found.sources, features, found.counts, found.metas)
    remarks = [remark.take(found.unusable) for remark in found.remarks]
    unusable = derived_table(table, found.unusable, metas=remarks)
    lengths = np.array([each.beats for each in coded]) if column else numbers(table, names.DURATION)
    return Codograms(data or None, unusable or None, found.coding, _confounded(table, lengths))


def codogram_table(table: Table) -> Table:
    """What Codogram sends at its defaults."""
    return count_rows(table, code_rows(table), Coding()).data


def counted_words(domain: Domain) -> Coding | None:
    """The alphabet and word length of features that `funcboost encode` wrote; None for others."""
    plain = {var.name for var in domain.attributes if var.is_continuous and not var.compute_value}
    codings = (Coding(length=n, alphabet=name) for name in ALPHABETS for n in range(5, 0, -1))
    return next((c for c in codings if plain.issuperset(all_words(c.letters, c.length))), None)


def adopt_counts(table: Table, progress: Progress = no_progress) -> Codograms:
    """A table that `funcboost encode` wrote, with features that code new recordings too."""
    coding = counted_words(table.domain)
    counts = _ready_counts(table.to_dense(), coding) if coding else None
    if coding is None or counts is None or not np.isfinite(counts).all():
        raise ValueError("Some word counts are missing. Run funcboost encode again.")
    totals = np.unique(counts.sum(axis=1))
    if len(totals) > 1:
        coding = replace(coding, rows="whole")
    else:
        rows = "windows" if names.WINDOW in table.domain else "equal"
        coding = replace(coding, rows=rows, words=int(totals[0]))
    progress(0.5)
    data = derived_table(
        table, np.arange(len(table)), WordCounter.of(table, coding).variables(), counts
    )
    return Codograms(data, None, coding, _confounded(table, numbers(table, names.DURATION)))


def _confounded(table: Table, lengths: np.ndarray) -> list[str]:
    suspects = [("sampling rate", numbers(table, names.RATE), 1.02), ("length", lengths, 1.1)]
    targets = target_matrix(table)
    return [name for name, values, ratio in suspects if differs_by_class(values, targets, ratio)]


def _ready_counts(table: Table, coding: Coding) -> np.ndarray | None:
    places = {var.name: i for i, var in enumerate(table.domain.attributes) if var.is_continuous}
    words = all_words(coding.letters, coding.length)
    if not all(word in places for word in words) or table.is_sparse():
        return None
    return table.X[:, [places[word] for word in words]]


def codogram_columns(table: Table) -> list[str]:
    """The columns whose first cells are mostly codograms."""
    head = table[:50]
    variables = table.domain.metas + table.domain.attributes
    found = []
    for name in (var.name for var in variables if var.is_string or var.is_discrete):
        cells = [text[:1000] for text in texts(head, name) if text]
        if 2 * sum(Coded.of_text(text).beats >= 5 for text in cells) > len(cells):
            found.append(name)
    return found
