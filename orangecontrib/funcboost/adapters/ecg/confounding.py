"""The check that a learner could not tell a table's classes by their recorders."""

import numpy as np
import pandas as pd
from Orange.data import Table

from ...core.ecg import columns as names
from ...core.ecg.confounding import differs_by_class, marks_of, memberships, some_of_each
from ...core.inputs import Progress, encode_groups, no_progress
from ..patients import patient_ids
from .reading import for_each_recording
from .tables import has_recordings, numbers, target_matrix

OVERRULE = "Go on if the recorders differ"
# How many standard deviations apart the classes' filters must surely be. Among dozens of
# diagnoses, some go with one of a hospital's own recorders, so only a wide gap stops those.
APART, APART_AMONG_MANY, MANY_CLASSES = 0.4, 1.2, 12


def recorder_differences(
    table: Table, overruled: bool = False, progress: Progress = no_progress
) -> list[str]:
    """What differs between the classes and should not.

    Unless `overruled`, different filters raise a ValueError. The rate and the length do not, as
    the features hide them.
    """
    if not has_recordings(table.domain):
        return []
    # A patient's recordings are alike by chance too, so only one of them counts.
    patients = encode_groups(patient_ids(table), len(table))
    table = table[~pd.DataFrame(target_matrix(table)).assign(of=patients).duplicated().to_numpy()]
    classes, rates = memberships(target_matrix(table)), numbers(table, names.RATE)
    suspects = [("sampling rate", rates, 1.02), ("length", numbers(table, names.DURATION), 1.1)]
    with np.errstate(divide="ignore"):  # an RR list may hold no beat
        found = [name for name, x, ratio in suspects if differs_by_class(np.log(x), classes, ratio)]

    rows = some_of_each(np.where(rates > 0, classes, np.nan))
    results = for_each_recording(marks_of, table[rows], progress) if len(rows) else []
    classes = classes[:, rows[[not isinstance(result, str) for result in results]]]
    marks = np.transpose([result for result in results if not isinstance(result, str)])

    def filters_differ(apart: float) -> bool:
        return any(differs_by_class(mark, classes, 2.5, apart) for mark in marks)

    if not overruled and filters_differ(APART if len(classes) < MANY_CLASSES else APART_AMONG_MANY):
        raise ValueError(
            "The classes' recordings were filtered differently, so a learner would tell the "
            f"recorders apart, not the diagnoses. Use one recorder, or tick '{OVERRULE}'."
        )
    return [*found, "filtering"] if filters_differ(APART) else found
