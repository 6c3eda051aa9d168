"""The check that a learner could not tell a table's classes by their recorders."""

import numpy as np
from Orange.data import Table

from ...core.ecg import columns as names
from ...core.ecg.confounding import differs_by_class, marks_of, memberships, some_of_each
from ...core.inputs import Progress, no_progress
from .reading import for_each_recording
from .tables import has_recordings, numbers, target_matrix, texts

OVERRULE = "Go on if the recorders differ"


def recorder_differences(
    table: Table, overruled: bool = False, progress: Progress = no_progress
) -> list[str]:
    """What differs between the classes and should not.

    Unless `overruled`, filters that would all but give the class away raise a ValueError.
    """
    if not has_recordings(table.domain):
        return []
    table = table[np.sort(np.unique(texts(table, names.FILE), return_index=True)[1])]
    classes, rates = memberships(target_matrix(table)), numbers(table, names.RATE)
    suspects = [("sampling rate", rates, 1.02), ("length", numbers(table, names.DURATION), 1.1)]
    found = [name for name, values, ratio in suspects if differs_by_class(values, classes, ratio)]

    rows = some_of_each(np.where(rates > 0, classes, np.nan))
    results = for_each_recording(marks_of, table[rows], progress) if len(rows) else []
    classes = classes[:, rows[[not isinstance(result, str) for result in results]]]
    marks = np.transpose([result for result in results if not isinstance(result, str)])
    if not overruled and any(differs_by_class(mark, classes, 3, apart=1.6) for mark in marks):
        raise ValueError(
            "The classes' recordings were filtered differently, so a learner would tell the "
            f"recorders apart, not the diagnoses. Use one recorder, or tick '{OVERRULE}'."
        )
    if any(differs_by_class(mark, classes, 3, apart=0.6) for mark in marks):
        found.append("filtering")
    return found
