"""Regularized naive Bayes (Shishkovets and Vorontsov 2016)."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError

from ...saved import State, Stored
from ..inputs import (
    Progress,
    check_columns,
    no_progress,
    part_of,
    remember_columns,
    row_weights,
    step_of,
)
from ..parameters import check_parameters, parameter
from .features import FeatureMatrix
from .fitted import BayesCalibration, FittedBayes
from .labels import class_members, default_reference, disease_members, has_several_targets
from .sums import FoldSums
from .tuning import AucCurve, InnerFolds

FAMILY_NAMES = {
    "auto": "Automatic, for each column",
    "poisson": "Poisson (counts)",
    "normal": "Normal (measurements)",
    "bernoulli": "Bernoulli (present or absent)",
}
PENALTY_NAMES = {"none": "None", "l0": "L0 (keep or drop)", "l1": "L1 (shrink)"}


@dataclass(eq=False, repr=False)
class RegularizedNB(Stored, ClassifierMixin, BaseEstimator):
    """A linear naive Bayes model of each disease against the healthy, which selects features.

    Parameters
    ----------
    family : {"auto", "poisson", "normal", "bernoulli"}
        With "auto" each column gets its own: Poisson for counts, Bernoulli for zeros and ones,
        and Normal for measurements, whose extreme values are pulled in.
    penalty : {"l1", "l0", "none"}
        L1 shrinks the weights. L0 keeps or drops a feature whole.
    tau : float, optional
        The strength of the penalty. By default it is tuned.
    gamma : float, optional
        The strength of the multiclass penalty, which makes diseases rely on different features.
        By default it is tuned, and 0 turns it off.
    reference : label, optional
        The class that the others are set against. By default it is the one with a name such as
        "healthy", or else the first of two classes or the largest of more.
    smoothing : float, optional
        Added to each count. By default it is one count.
    calibrate : bool
        Whether held-out rows calibrate the probabilities.
    n_features : int, optional
        The most features that a disease may use.
    exposure : bool
        Whether counts are taken relative to their row's total.
    counts : array of column indices or a mask, optional
        The columns that hold counts, for the family "auto". By default the data tells.

    Attributes
    ----------
    classes_ : array of shape (classes,)
    coef_ : array of shape (diseases, features)
        A row of weights for each class but the reference, in the order of `classes_`.
    families_ : array of shape (features,)
        Each column's family. `family_` is the one that they share, or "mixed".
    reference_, tau_, gamma_
        What was given or chosen.

    Examples
    --------
    >>> from orangecontrib.funcboost.core import RegularizedNB, simulate_counts
    >>> X, y, _ = simulate_counts(diseases=2)
    >>> model = RegularizedNB(penalty="l0", n_features=12, gamma=0).fit(X, y)
    >>> (model.coef_ != 0).sum(axis=1).tolist()
    [12, 12]
    """

    VERSION = 2

    family: str = parameter("auto", "Family", choices=FAMILY_NAMES)
    penalty: str = parameter("l1", "Penalty", choices=PENALTY_NAMES)
    tau: float | None = parameter(
        None, "Strength (tau)", low=0.0, high=1e15, hint="A stronger penalty keeps fewer features."
    )
    gamma: float | None = parameter(
        None,
        "Multiclass (gamma)",
        low=0.0,
        high=1e15,
        hint="Makes diseases rely on different features. 0 turns it off.",
    )
    reference: Any = None
    smoothing: float | None = parameter(
        None, "Smoothing", low=0.0, high=1e6, hint="Added to each count; automatic is one count."
    )
    calibrate: bool = parameter(
        True, "Calibrate probabilities", hint="Raw naive Bayes is far too sure of itself."
    )
    n_features: int | None = parameter(
        None, "Most features", low=1, high=10**7, hint="The most features a disease may use."
    )
    exposure: bool = parameter(
        True,
        "Allow for the length of a recording",
        hint="Poisson counts are taken relative to their row's total.",
    )
    counts: Any = None

    @classmethod
    def upgrade(cls, state: State, version: int) -> State:
        return super().upgrade(state, version) | {"counts": None}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        tags.classifier_tags.multi_label = True
        return tags

    def _more_tags(self) -> dict[str, Any]:
        """The same for scikit-learn 1.5, which Orange's installers ship."""
        return {"allow_nan": True, "multilabel": True}

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        progress: Progress = no_progress,
        totals: ArrayLike | None = None,
    ) -> "RegularizedNB":
        """Learn from a table, dense or sparse. Rows with no class or no weight are left out.

        Parameters
        ----------
        X : array of shape (rows, features)
            NaN is a missing value, which is no evidence.
        y : array of shape (rows,) or (rows, diseases)
            Labels, or a 0/1 column for each disease. Rows of zeros are then the reference.
        sample_weight : array of shape (rows,), optional
        groups : array of shape (rows,), optional
            The patient of each row. No inner fold splits a patient.
        progress : callable, optional
            Called with the share of the work that is done. It may raise to cancel the fit.
        totals : array of shape (rows,), optional
            The rows' total counts, where X holds only some of the counted features.

        Returns
        -------
        self
        """
        for name in ("_sums", "_fitted", "classes_"):
            self.__dict__.pop(name, None)
        self.partial_fit(X, y, None, sample_weight, groups, part_of(progress, 0, 0.2), totals)
        self._fitted = self._solve(part_of(progress, 0.2, 1))
        return self

    def partial_fit(
        self,
        X: Any,
        y: ArrayLike,
        classes: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        progress: Progress = no_progress,
        totals: ArrayLike | None = None,
    ) -> "RegularizedNB":
        """Add a chunk of rows. Tuning and calibration wait until the model is used.

        The first chunk settles the columns' families and the limits of measurements.

        Parameters
        ----------
        X, y, sample_weight, groups, progress, totals
            As for `fit`.
        classes : array, optional
            All labels, if the first chunk may lack some.

        Returns
        -------
        self
        """
        check_parameters(self)
        started = hasattr(self, "classes_")
        features = self._features(X, totals) if started else FeatureMatrix(X, totals)
        if not features.rows:
            raise ValueError("There are no rows to learn from.")
        weights = row_weights(sample_weight, features.rows)
        known = getattr(self, "classes_", None if classes is None else np.unique(classes))
        exclusive = not has_several_targets(y)
        if exclusive:
            known, members = class_members(y, weights > 0, known)
        else:
            known, members = disease_members(y, weights > 0)
        if started:
            self._check_chunk(features, members.shape[1])
        else:
            columns = features.choose_families(self.family, self.counts, members)
            self._sums = FoldSums(features, members.shape[1], columns, self.exposure)
            remember_columns(self, X, features.columns)
        self._sums.add(features, members, weights, groups, progress)
        self.classes_, self._exclusive = known, exclusive
        self.__dict__.pop("_fitted", None)
        return self

    def _features(self, X: Any, totals: ArrayLike | None) -> FeatureMatrix:
        """New rows, which must have the columns of the fit."""
        check_columns(self, X)
        features = FeatureMatrix(X, totals)
        if features.columns != self.n_features_in_:
            raise ValueError(
                f"X has {features.columns} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        return features

    def _check_chunk(self, features: FeatureMatrix, n_classes: int) -> None:
        if not hasattr(self, "_sums"):
            raise ValueError("A saved model holds no training rows, so it cannot learn further.")
        sums = self._sums
        if len(sums.class_rows) != n_classes or (
            sums.exposure and sums.given_totals != (features.totals is not None)
        ):
            raise ValueError("All chunks must have the same diseases and kind of totals.")
        if self.family == "auto" and not sums.columns.suit(features.sample):
            raise ValueError(
                "This chunk does not suit the families that the first one gave the columns. "
                "Start again with a larger first chunk, or set `family`."
            )

    def _inner_folds(self) -> InnerFolds:
        sums = self._sums
        sizes = {index: sums.class_weights[index] for index in sums.arrivals}
        if len(sizes) < 2:
            raise ValueError("The data has only one class, so there is nothing to learn.")
        if not self._exclusive:
            reference = len(self.classes_)
            if reference not in sizes:
                raise ValueError("Add healthy rows, with none of the diseases, to compare with.")
        elif self.reference is None:
            reference = default_reference(self.classes_.tolist(), sizes)
        else:
            reference = next((c for c in sizes if self.classes_[c] == self.reference), -1)
            if reference < 0:
                raise ValueError(
                    f"The reference class '{self.reference}' has no rows in the data. "
                    "Choose another one."
                )
        # In order of appearance, so that not even ties are broken by the names of classes.
        order = np.array([reference, *(index for index in sizes if index != reference)])
        return InnerFolds(sums, order, self.smoothing, self._exclusive)

    def _solve(self, progress: Progress) -> FittedBayes:
        folds, sums, curves = self._inner_folds(), self._sums, {}
        tau = 0 if self.penalty == "none" else self.tau
        if tau is None and self.penalty == "l0" and self.n_features:
            tau = 0
        gamma = self.gamma if len(folds.order) > 2 else 0
        setting = np.array([tau or 0, gamma or 0, self.n_features or np.inf], float)
        if tau is None:
            curves["tau"] = folds.curve("tau", self.penalty, setting, part_of(progress, 0, 0.6))
            good = curves["tau"].good_values()
            setting[0] = good[len(good) // 2]
        if gamma is None:
            curves["gamma"] = folds.curve("gamma", self.penalty, setting, part_of(progress, 0.6, 1))
            setting[1] = curves["gamma"].good_values()[0]
        sizes = sums.class_weights[folds.order]
        rivals = sizes[0] if self._exclusive or not self.calibrate else sums.weight - sizes[1:]
        priors, calibration = np.log(sizes[1:] / rivals), None
        if self.calibrate:
            calibration = BayesCalibration.learn(folds, self.penalty, setting, priors)
        members, strange = sums.sample.members, sums.columns.strange(sums.sample.X)
        return FittedBayes(
            columns=sums.columns,
            needs_totals=sums.given_totals,
            exclusive=self._exclusive,
            order=folds.order,
            class_shares=sums.class_weights / sums.weight,
            priors=priors,
            rule=folds.whole.rule(self.penalty, setting[None]),
            gains=np.maximum(folds.whole.pairs.gain(), 0),
            calibration=calibration,
            tau=float(setting[0]),
            gamma=float(setting[1]),
            curves=curves,
            knows_strange=bool((members.T @ (strange - 0.5) <= 0).all()),
        )

    @property
    def fitted(self) -> FittedBayes:
        if not hasattr(self, "classes_"):
            raise NotFittedError("Fit the model first.")
        if not hasattr(self, "_fitted"):
            self._fitted = self._solve(no_progress)
        return self._fitted

    def __getstate__(self) -> dict[str, Any]:
        """The stored form leaves out the training rows and the patients' ids."""
        state = {name: value for name, value in vars(self).items() if name != "_sums"}
        return {**state, "_fitted": self.fitted} if "classes_" in state else state

    def predict_proba(self, X: Any, totals: ArrayLike | None = None) -> np.ndarray:
        """The probability of each class; with several diagnoses, each disease's own.

        Parameters
        ----------
        X : array of shape (rows, features)
        totals : array of shape (rows,), optional
            As for `fit`.

        Returns
        -------
        array of shape (rows, classes)
        """
        return self.fitted.probabilities(self._features(X, totals))

    def predict(self, X: Any, totals: ArrayLike | None = None) -> np.ndarray:
        """The likeliest class; with several diagnoses, 1 for each that is likelier than not.

        Parameters
        ----------
        X, totals
            As for `predict_proba`.

        Returns
        -------
        array of shape (rows,) or (rows, diseases)
        """
        probabilities = self.predict_proba(X, totals)
        if not self._exclusive:
            return (probabilities > 0.5).astype(int)
        return self.classes_[probabilities.argmax(axis=1)]

    def evidence(self, X: Any, totals: ArrayLike | None = None) -> np.ndarray:
        """What each feature adds to each class's log odds against the reference.

        Parameters
        ----------
        X, totals
            As for `predict_proba`.

        Returns
        -------
        array of shape (rows, classes, features)
        """
        fitted, features = self.fitted, self._features(X, totals)
        return np.stack([fitted.evidence(features, i) for i in range(len(self.classes_))], axis=1)

    def auc_curves(self, progress: Progress = no_progress) -> dict[str, AucCurve]:
        """Cross-validated AUC along "features" and, where they apply, "tau" and "gamma".

        These scores chose the setting, so they flatter it.

        Parameters
        ----------
        progress : callable, optional
            As for `fit`.

        Returns
        -------
        dict of AucCurve
            Each has `values`, and `auc` with a column for each of `fitted.order[1:]`.
        """
        fitted = self.fitted
        if not hasattr(self, "_sums"):
            return fitted.curves
        folds, curves = self._inner_folds(), dict(fitted.curves)
        setting = np.array([fitted.tau, fitted.gamma, self.n_features or np.inf])
        applies = {"features": True, "tau": self.penalty != "none", "gamma": len(folds.order) > 2}
        for step, along in enumerate(applies):
            if applies[along] and along not in curves:
                # The number of features is varied on its own, as in the talk.
                start = np.array([0, 0, setting[2]]) if along == "features" else setting
                part = step_of(progress, step, 3)
                curves[along] = folds.curve(along, self.penalty, start, part)
        return curves

    @property
    def weights_(self) -> np.ndarray:
        """`coef_` with a row for every class; the reference's is zero."""
        weights = np.zeros((len(self.classes_), self.n_features_in_))
        weights[self.fitted.order[1:]] = self.fitted.rule.weights
        return weights

    @property
    def coef_(self) -> np.ndarray:
        return self.weights_[np.arange(len(self.classes_)) != self.fitted.order[0]]

    @property
    def families_(self) -> np.ndarray:
        return self.fitted.columns.families

    @property
    def family_(self) -> str:
        first, *others = np.unique(self.families_).tolist()
        return "mixed" if others else first

    @property
    def reference_(self) -> Any:
        """None with several diagnoses."""
        return self.classes_[self.fitted.order[0]] if self._exclusive else None

    @property
    def class_shares_(self) -> np.ndarray:
        """How common each of `classes_` was in training."""
        return self.fitted.class_shares[: len(self.classes_)]

    @property
    def is_calibrated(self) -> bool:
        return self.fitted.calibration is not None

    @property
    def tau_(self) -> float:
        return self.fitted.tau

    @property
    def gamma_(self) -> float:
        return self.fitted.gamma

    def summary(self) -> dict[str, str]:
        """What the fit chose, for people."""
        used = np.count_nonzero(self.coef_.any(axis=0))
        rows = {"Features": f"{used} of {self.n_features_in_}"}
        for family, columns in zip(*np.unique(self.families_, return_counts=True), strict=True):
            rows[FAMILY_NAMES[family]] = str(columns)
        if self.penalty != "none":
            rows["tau"] = f"{self.tau_:g}"
        if len(self.fitted.order) > 2:
            rows["gamma"] = f"{self.gamma_:g}"
        return rows
