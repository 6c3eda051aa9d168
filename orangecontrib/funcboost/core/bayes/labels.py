"""Who belongs to which class, from labels or a 0/1 column a disease, and which is the reference."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ..inputs import dense, encode_labels
from ..roles import healthy_class


def has_several_targets(y: Any) -> bool:
    shape = y.shape if sparse.issparse(y) else np.asarray(y).shape
    return len(shape) == 2 and shape[1] > 1


def class_members(
    y: Any, counted: np.ndarray, classes: np.ndarray | None
) -> tuple[np.ndarray, Any]:
    """The classes, and their members among the rows that are `counted` and have a label."""
    found, codes = encode_labels(y, len(counted))
    if classes is None:
        classes = found
    positions = pd.Index(classes).get_indexer(found)
    if (positions < 0).any():
        raise ValueError(
            f"The class '{found[positions.argmin()]}' is new. Name all classes in the first call "
            "of partial_fit."
        )
    counted = counted & (codes >= 0)
    indices = positions[codes[counted]]
    parts = np.ones(len(indices)), indices, np.r_[0, counted.cumsum()]
    return classes, sparse.csr_array(parts, (len(counted), len(classes)))


def disease_members(y: Any, counted: np.ndarray) -> tuple[np.ndarray, Any]:
    """The diseases' numbers, and their members. The last column holds those with no disease."""
    y = np.asarray(dense(y), dtype=float)
    if len(y) != len(counted) or not (np.isin(y, (0, 1)) | np.isnan(y)).all():
        raise ValueError("Several diagnoses need, for each row, a 0 or 1 for each disease.")
    counted = counted & ~np.isnan(y).any(axis=1)
    members = np.column_stack([y == 1, (y == 0).all(axis=1)]) & counted[:, None]
    return np.arange(y.shape[1]), sparse.csr_array(members, dtype=float)


def default_reference(classes: Sequence[Any], sizes: Mapping[int, float]) -> int:
    """The index of the healthy class; else of the first of two classes, or the largest of more.

    `sizes` holds the classes that have rows. Of equally large ones, the first in it is taken.
    """
    names = {classes[index]: index for index in sizes}
    healthy = healthy_class(names)
    if healthy is not None:
        return names[healthy]
    return min(sizes) if len(sizes) == 2 else max(sizes, key=sizes.__getitem__)
