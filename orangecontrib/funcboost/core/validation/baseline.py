"""A plain rival for a model: logistic regression on what is known of a patient anyway."""

import numpy as np

from .auc import auc
from .folds import patient_folds
from .reliability import fit_logistic


def baseline_scores(columns: np.ndarray, positive: np.ndarray, patients: np.ndarray) -> np.ndarray:
    """Log odds from `columns`, cross-validated by patient. A missing value counts as the mean."""
    spread = np.nanstd(columns, axis=0)
    standard = np.nan_to_num((columns - np.nanmean(columns, axis=0)) / np.where(spread, spread, 1))
    design = np.column_stack([np.ones(len(standard)), standard])
    folds, scores = patient_folds(positive, patients), np.empty(len(positive))
    prior = np.log(positive.mean() / (1 - positive.mean()))
    for fold in np.unique(folds):
        held = folds == fold
        coefficients = fit_logistic(design[~held], positive[~held], prior, ridge=1)
        # The intercept is left out: it is lowest for the fold that is richest in the disease.
        scores[held] = standard[held] @ coefficients[1:]
    # Columns that tell nothing often score below guessing, which would flatter their rival.
    return scores if auc(scores, positive) > 0.5 else np.zeros_like(scores)
