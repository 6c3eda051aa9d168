"""Word counts that a table already holds, and the note of how they were made."""

from collections.abc import Sequence
from dataclasses import asdict, fields, replace

import numpy as np
from Orange.data import Domain, Table, Variable

from ...core.ecg import columns as names
from ...core.ecg.coding import ALPHABETS, Coding

_WORD = "word"  # in the attributes of each word's variable; the first also has the coding's fields


def record_coding(variables: Sequence[Variable], coding: Coding) -> None:
    """Note the coding in its words' variables, whose attributes Orange saves with a table."""
    for variable, word in zip(variables, coding.all_words, strict=True):
        variable.attributes[_WORD] = word
    given = asdict(coding).items()
    variables[0].attributes.update((name, value) for name, value in given if value is not None)


def recorded_coding(table: Table) -> Coding | None:
    """How a table's word counts were made, also if it was saved and opened again."""
    words = _word_columns(table.domain)
    for var in table.domain.attributes:
        if _WORD in var.attributes and "alphabet" in var.attributes:
            given = [field.name for field in fields(Coding) if field.name in var.attributes]
            coding = Coding(**{name: var.attributes[name] for name in given})
            return coding if _has_all(words, coding) else None
    return _coding_of_old_table(table, words)


def _coding_of_old_table(table: Table, words: dict[str, int]) -> Coding | None:
    """Version 0.1 recorded none, but its columns and its rows' totals leave no doubt."""
    codings = (Coding(length=n, alphabet=name) for name in ALPHABETS for n in range(5, 0, -1))
    complete = (coding for coding in codings if _has_all(words, coding))
    if not len(table) or (coding := next(complete, None)) is None:
        return None
    totals = np.unique(stored_counts(table, coding).sum(axis=1))
    if len(totals) > 1 or not totals[0] >= 1:
        return replace(coding, rows="whole")
    rows = "windows" if names.WINDOW in table.domain else "equal"
    return replace(coding, rows=rows, words=int(totals[0]))


def _has_all(words: dict[str, int], coding: Coding) -> bool:
    return len(words) >= coding.width and words.keys() >= set(coding.all_words)


def stored_counts(table: Table, coding: Coding) -> np.ndarray:
    columns = _word_columns(table.domain)
    return table.to_dense().X[:, [columns[word] for word in coding.all_words]]


def _word_columns(domain: Domain) -> dict[str, int]:
    numeric = ((index, var) for index, var in enumerate(domain.attributes) if var.is_continuous)
    return {str(var.attributes.get(_WORD, var.name)): index for index, var in numeric}
