"""From the diagnoses that a cohort lists to the targets that the user wants."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from ..files.diagnoses import Record, diseases_or_health, is_healthy
from ..files.diagnosis_columns import HEALTHY, OTHER
from ..roles import healthy_class
from . import columns as names
from .columns import Column
from .statements import Statements


@dataclass(frozen=True)
class Selection:
    """Which diagnoses become targets, and under which names.

    Parameters
    ----------
    level : str
        How PTB-XL's statements are grouped: "superclasses", "subclasses", "diagnostic
        statements", "forms", "rhythms" or "all statements".
    unticked : collection of str
        Diagnoses that are not wanted.
    renamed : mapping
        New names. Diagnoses that get the same name are merged.
    keep_others : bool
        Whether a recording whose diseases are all unticked stays, as "other", or is left out. The
        healthy then stay too.
    """

    level: str = "superclasses"
    unticked: Collection[str] = ()
    renamed: Mapping[str, str] = field(default_factory=dict)
    keep_others: bool = False


class Labeller:
    """Applies a selection to the records of a cohort."""

    def __init__(self, selection: Selection, statements: Statements | None):
        self.selection, self._unticked = selection, set(selection.unticked)
        self._groups = statements.groups(selection.level) if statements else None
        # PTB-XL gives NORM and SR beside other statements, and its benchmarks predict them too.
        self._tidy = diseases_or_health if statements is None else _distinct

    def listed(self, record: Record) -> tuple[str, ...]:
        """The record's diagnoses as the user is shown them."""
        if self._groups is None:
            return self._tidy(record.diagnoses)
        return self._tidy(self._groups[code] for code in record.diagnoses if code in self._groups)

    def counts(self, records: Sequence[Record]) -> Counter[str]:
        return Counter(name for record in records for name in self.listed(record))

    def renamed(self, diagnoses: Collection[str]) -> tuple[str, ...]:
        return self._tidy(self.selection.renamed.get(name) or name for name in diagnoses)

    def chosen(self, record: Record) -> tuple[str, ...] | None:
        """The record's ticked diagnoses under their new names; None if it is left out."""
        listed = self.listed(record)
        chosen = self.renamed([name for name in listed if name not in self._unticked])
        dropped = self.renamed([name for name in listed if name in self._unticked])
        if all(map(is_healthy, chosen)) and not all(map(is_healthy, dropped)):
            return (OTHER,) if self.selection.keep_others else None
        if dropped and not chosen:  # only health itself is unticked
            return (HEALTHY,) if self.selection.keep_others else None
        return chosen

    def targets(self, records: Sequence[Record]) -> list[Column]:
        """One class, or where some recording has several diagnoses, a yes/no column a disease."""
        chosen = [self.chosen(record) or () for record in records]
        unknown = [self.renamed(set(record.unknown) - self._unticked) for record in records]
        known = sorted(set().union(*chosen))
        if not known:
            return []
        pairs = list(zip(chosen, unknown, strict=True))
        if all(len(own) + len(unsure) < 2 for own, unsure in pairs if own):
            classes = ["".join(each) for each in chosen]
            if self._groups is None and not all(map(is_healthy, known)):
                health = healthy_class(known)  # or else "NSR" is a disease beside "normal"
                classes = [health if is_healthy(name) else name for name in classes]
            return [Column.categorical(names.DIAGNOSIS, classes)]
        place = {name: column for column, name in enumerate(known)}
        values = np.zeros((len(records), len(known)))
        for row, (own, unsure) in zip(values, pairs, strict=True):
            if not own and not unsure:  # nothing is known of this recording
                row[:] = np.nan
            row[[place[name] for name in unsure if name in place]] = np.nan
            row[[place[name] for name in own]] = 1
        return [
            Column(names.free_name(name), values[:, place[name]], ("no", "yes"))
            for name in known
            if name != HEALTHY and (self._groups is not None or not is_healthy(name))
        ]


def _distinct(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(names))
