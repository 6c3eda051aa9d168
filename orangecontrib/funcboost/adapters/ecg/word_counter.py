"""Word counts as features that a model computes by itself from new recordings."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from Orange.data import ContinuousVariable, Domain, Table, Variable

from ...core.ecg import columns as names
from ...core.ecg.batch import corrected_beats
from ...core.ecg.coding import UNUSABLE, Coded, Coding, Counts
from ...core.ecg.timeline import Timeline
from ...core.inputs import Progress, no_progress, part_of
from ...core.roles import healthy_class
from ...saved import Stored
from ..counts import as_count
from ..origins import origin, shared_step
from ..tables import Mismatch
from .features import Quality, RecordingFeature, computed_features, stated_quality
from .reading import for_each_recording
from .stored_counts import record_coding, recorded_coding, stored_counts
from .tables import common_lead, has_recordings, numbers, texts, without_columns
from .windows import FEWEST_WINDOWS

if TYPE_CHECKING:
    from ..base_model import EstimatorModel

START, STOP = "window start", "window end"  # metas, in seconds
BATCH_CELLS = 5_000_000  # of the windows that a model gets at once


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

    @property
    def words(self) -> list[str]:
        return self.coding.all_words

    def variables(self, beside: Domain) -> list[Variable]:
        """The features, for a table that also has the targets and metas of `beside`."""
        taken = {var.name for var in beside.class_vars + beside.metas}
        variables = []
        for index, word in enumerate(self.words):
            name = f"{word} (word)" if word in taken else word  # CAD and BBB are diagnoses too
            variables.append(as_count(ContinuousVariable(name, 0, RecordingFeature(self, index))))
        record_coding(variables, self.coding)
        return variables

    def __call__(self, table: Table) -> np.ndarray:
        windowed = np.isfinite(numbers(table, START)).any()  # then each row is a part on purpose
        seconds = np.inf if windowed else self.coding.seconds or np.inf
        return computed_features(self, table, FEWEST_WINDOWS * seconds)

    def assess(self, table: Table) -> tuple[np.ndarray, list[Quality]]:
        """One row of counts each, NaN for an unusable recording, and each verdict and reason."""
        if self._takes_counts_of(table):
            return stored_counts(table, self.coding), stated_quality(table)
        counts, qualities = np.full((len(table), self.coding.width), np.nan), []
        for row, (coded, span) in zip(counts, self._code(table, no_progress), strict=True):
            found = self.coding.cover(coded).within(*span) if span else self.coding.count(coded)
            qualities.append((found.verdict, found.reason))
            if len(found.rows):
                row[:] = found.rows[len(found.rows) // 2 if span else 0]
        return counts, qualities

    def whole_recordings(self, model: "EstimatorModel", table: Table) -> dict[int, np.ndarray]:
        """By row, the probabilities of recordings too long for the one row that `assess` gives."""
        counted = any(shared_step(var) == self for var in table.domain.attributes)
        if counted or self._takes_counts_of(table):
            return {}
        short = numbers(table, names.DURATION) <= self.coding.longest_for_one_row
        rows = np.flatnonzero(~short)
        found = self.timelines(model, table[rows]) if len(rows) else []
        return {row: each.overall for row, each in zip(rows.tolist(), found, strict=True) if each}

    def timelines(
        self, model: "EstimatorModel", table: Table, progress: Progress = no_progress
    ) -> list[Timeline | None]:
        """For each row; None if it is unusable."""
        exclusive, diagnoses = model.domain.class_var is not None, model.diagnoses
        name = healthy_class(diagnoses) if exclusive else None
        healthy = None if name is None else diagnoses.index(name)
        found: list[Timeline | None] = [None] * len(table)
        for batch in self._batches(table, progress):
            sizes = [len(counts.rows) for counts in batch.values()]
            windows = self._table(model.domain, table[np.repeat(list(batch), sizes)], batch)
            parts = np.split(model.probabilities(windows), np.cumsum(sizes)[:-1])
            for (row, counts), probabilities in zip(batch.items(), parts, strict=True):
                found[row] = Timeline(counts.spans, probabilities, exclusive, healthy)
        return found

    def windows(self, domain: Domain, row: Table) -> Table:
        """The windows of one row's timeline, for a model with this domain."""
        ((coded, span),) = self._code(row, no_progress)
        counts = self.coding.cover(coded).within(*span)
        return self._table(domain, row[np.zeros(len(counts.rows), int)], {0: counts})

    def _batches(self, table: Table, progress: Progress) -> Iterator[dict[int, Counts]]:
        batch: dict[int, Counts] = {}
        cells, covered, last = 0, None, None
        for row, (coded, span) in enumerate(self._code(table, part_of(progress, 0, 0.8))):
            progress(0.8 + 0.2 * row / len(table))
            if covered is None or coded is not last:  # the windows of a recording follow each other
                covered, last = self.coding.cover(coded), coded
            if covered.verdict != UNUSABLE:
                batch[row] = covered.within(*span)
                cells += batch[row].rows.size
            if batch and (cells > BATCH_CELLS or row == len(table) - 1):
                yield batch
                batch, cells = {}, 0

    def _table(self, domain: Domain, rows: Table, batch: dict[int, Counts]) -> Table:
        """`rows` with the counts of `batch`, under the names that they have in a model's domain."""
        variables = self.variables(domain)
        for var in map(origin, domain.attributes):
            if shared_step(var) == self:
                variables[var.compute_value.index] = var
        rest = without_columns(rows, variables).to_dense()
        features = np.hstack([np.vstack([counts.rows for counts in batch.values()]), rest.X])
        windows = Domain([*variables, *rest.domain.attributes], None, rest.domain.metas)
        return Table.from_numpy(windows, features, metas=rest.metas, ids=rows.ids)

    def _takes_counts_of(self, table: Table) -> bool:
        """Whether the table's own counts are used: they are made alike, or are all there is."""
        theirs, own = recorded_coding(table), self.coding
        if theirs is None or (theirs.alphabet, theirs.length) != (own.alphabet, own.length):
            return False
        if not has_recordings(table.domain) and not self._column_in(table):
            return True
        if theirs.seconds is None or theirs.rows == "windows":  # then the words tell all
            own = replace(theirs, words=own.words)
        return theirs == own and self.lead in ("", common_lead(table))

    def _column_in(self, table: Table) -> str | None:
        return self.column if self.column and self.column in table.domain else None

    def _code(self, table: Table, progress: Progress) -> list[tuple[Coded, tuple[float, ...]]]:
        """Each row's codogram, and its start and stop if the row is a window."""
        if not has_recordings(table.domain) and not self._column_in(table):
            wanted = f"the column '{self.column}' or " if self.column else ""
            raise Mismatch(f"This model needs {wanted}recordings from Import ECG.")
        coded = code_rows(table, self._column_in(table), progress, self.lead)
        spans = zip(numbers(table, START), numbers(table, STOP), strict=True)
        return list(zip(coded, [span if span[0] < span[1] else () for span in spans], strict=True))


def word_counter(domain: Domain) -> WordCounter | None:
    """What counts the words for a model with this domain, if it is a model of codograms."""
    steps = (shared_step(origin(var)) for var in domain.attributes)
    return next((step for step in steps if isinstance(step, WordCounter)), None)


def timelines(
    model: "EstimatorModel", table: Table, progress: Progress = no_progress
) -> list[Timeline | None]:
    """What a model of codograms says along each row's recording.

    Parameters
    ----------
    model : Model
        One of this add-on's, trained on a table from Codogram.
    table : Table
        Recordings, as `import_ecg` gives them.
    progress : callable, optional
        Called with the share that is done. It may raise, which cancels the work.

    Returns
    -------
    list
        A `Timeline` for each row. None for an unusable recording, and for other kinds of model.
    """
    counter = word_counter(model.domain)
    if counter is None or not has_recordings(table.domain):
        return [None] * len(table)
    return counter.timelines(model, table, progress)


def word_of(variable: Variable) -> str | None:
    """The word that a model's feature counts, if it counts one."""
    source = origin(variable)
    counter = shared_step(source)
    if not isinstance(counter, WordCounter):
        return None
    return counter.words[source.compute_value.index]


def code_rows(
    table: Table, column: str | None = None, progress: Progress = no_progress, lead: str = ""
) -> list[Coded]:
    """Each row's codogram, from a text column or else from its recording: the slow step."""
    if column:
        return [Coded.of_text(text) for text in texts(table, column)]
    found = for_each_recording(corrected_beats, table, progress, lead, Coded.of_beats)
    return [Coded({}, UNUSABLE, each) if isinstance(each, str) else each for each in found]
