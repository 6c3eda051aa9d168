"""The area under the ROC curve, its interval, and the comparison of two of them."""

import numpy as np
from numpy.typing import ArrayLike

from ..inputs import encode_groups
from .intervals import Difference, Statistic, effective_patients, mean_share


def auc(scores: np.ndarray, positive: np.ndarray, negative: np.ndarray | None = None) -> np.ndarray:
    """The AUC along the last axis of `scores`, or NaN if a side is empty.

    The masks say which cases are on each side. By default all that are not positive are negative.
    """
    sides = positive, ~positive if negative is None else negative
    flat = scores.reshape(-1, scores.shape[-1])
    highs, lows = (np.sort(flat.compress(side, axis=1)) for side in sides)
    ordered = np.array([_beaten(*pair).sum() for pair in zip(highs, lows, strict=True)])
    return ordered.reshape(scores.shape[:-1]) / (highs.shape[1] * lows.shape[1] or np.nan)


def _beaten(scores: np.ndarray, sorted_rivals: np.ndarray) -> np.ndarray:
    """How many rivals lie below each score. A tie counts half."""
    return (sorted_rivals.searchsorted(scores) + sorted_rivals.searchsorted(scores, "right")) / 2


def patient_auc(
    scores: np.ndarray, positive: np.ndarray, patients: np.ndarray, n_patients: int
) -> Statistic:
    """The AUC with each patient's influence on it: DeLong's method, as Obuchowski clusters it."""
    highs, lows = scores[positive], scores[~positive]
    ill = Statistic.of_mean(
        _beaten(highs, np.sort(lows)) / len(lows), patients[positive], n_patients
    )
    well = Statistic.of_mean(
        1 - _beaten(lows, np.sort(highs)) / len(highs), patients[~positive], n_patients
    )
    # Welch's degrees of freedom, which are fewer if the same patients are on both sides.
    sizes = np.array([ill.patients, well.patients])
    welch = (1 / sizes).sum() ** 2 / (1 / (sizes**2 * np.maximum(sizes - 1, 1))).sum()
    freedom = min(float(welch), effective_patients(patients) - 1)
    return Statistic(ill.value, ill.influence + well.influence, sizes.min(), freedom)


def auc_difference(first: Statistic, second: Statistic, rows: int) -> Difference:
    """With one row a patient this is DeLong's test, which takes the normal distribution."""
    one_row_each = rows == len(first.influence)
    return (first._replace(freedom=np.inf) if one_row_each else first).minus(second)


def compare_auc(
    truth: ArrayLike, first: ArrayLike, second: ArrayLike, groups: ArrayLike | None = None
) -> Difference:
    """Compare the AUCs of two scores of the same rows.

    With one row a patient this is DeLong's test. With several it is Obuchowski's extension, with
    Student's t in place of the normal distribution.

    Parameters
    ----------
    truth : array-like of shape (n_rows,)
        1 or True where the row has the disease, else 0 or False.
    first, second : array-like of shape (n_rows,)
        The two scores, each higher where the disease is likelier.
    groups : array-like of shape (n_rows,), optional
        Each row's patient. By default each row is another patient.

    Returns
    -------
    Difference
        `difference` is the first AUC less the second, `low` and `high` bound its 95% interval,
        and `p` is the two-sided p-value.

    Examples
    --------
    >>> truth = [0, 0, 0, 0, 1, 1, 1, 1]
    >>> compare_auc(truth, [1, 2, 3, 4, 5, 6, 7, 8], [1, 2, 5, 6, 3, 4, 7, 8]).difference
    0.25
    """
    labels, scores = np.asarray(truth), [np.asarray(each, dtype=float) for each in (first, second)]
    if labels.ndim != 1 or any(each.shape != labels.shape for each in scores):
        raise ValueError("The truth and both scores must each have one value for every row.")
    if not np.isin(labels, (0, 1)).all():
        raise ValueError("The truth must be 1 or True for the disease, and else 0 or False.")
    if any(np.isnan(each).any() for each in scores):
        raise ValueError("Some scores are missing. Leave their rows out.")
    positive, patients = labels == 1, encode_groups(groups, len(labels))
    if min(len(np.unique(patients[side])) for side in (positive, ~positive)) < 2:
        raise ValueError("A comparison needs at least 2 patients with the disease and 2 without.")
    n_patients = patients.max() + 1
    one, other = (patient_auc(each, positive, patients, n_patients) for each in scores)
    return auc_difference(one, other, len(labels))


def roc_band(
    scores: np.ndarray, positive: np.ndarray, patients: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """False positive rates, and for each the ends of a 95% interval for the sensitivity.

    At each threshold the two rates' intervals span an ellipse. The band is their envelope.
    """
    sides = scores[positive], scores[~positive]
    cuts = np.unique([np.quantile(side, np.linspace(0, 1, 30), method="lower") for side in sides])
    true, false = (
        np.array([[*mean_share(side >= cut, patients[rows])] for cut in [*cuts, np.inf]]).T
        for side, rows in zip(sides, (positive, ~positive), strict=True)
    )
    rates = np.linspace(0, 1, 201)

    def shifted(angle: float, false_end: np.ndarray, true_end: np.ndarray) -> np.ndarray:
        across = false[0] + np.cos(angle) * (false_end - false[0])
        up = true[0] + np.sin(angle) * (true_end - true[0])
        return np.interp(rates, np.sort(across), np.sort(up))

    angles = np.linspace(0, np.pi / 2, 7)
    low = np.min([shifted(angle, false[2], true[1]) for angle in angles], axis=0)
    high = np.max([shifted(angle, false[1], true[2]) for angle in angles], axis=0)
    return rates, low, high
