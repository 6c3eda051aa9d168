"""LogitBoost and L2Boost keep scikit-learn's contract."""

import pytest
import sklearn
from sklearn.utils.estimator_checks import parametrize_with_checks

from orangecontrib.funcboost.core import L2Boost, LogitBoost

if sklearn.__version__.startswith("1.5"):
    pytest.skip("exceptions can be declared from scikit-learn 1.6", allow_module_level=True)

EXCEPTIONS = {
    "check_methods_sample_order_invariance": "Terms are single precision: rows agree to 1e-6.",
    "check_methods_subset_invariance": "Distances are single precision: rows agree to 1e-4.",
    "check_sample_weight_equivalence_on_dense_data": "A copy of a row counts as another patient.",
    "check_sample_weight_equivalence_on_sparse_data": "A copy of a row counts as another patient.",
}


@parametrize_with_checks(
    [LogitBoost(2, 2), L2Boost(2, 2)], expected_failed_checks=lambda estimator: EXCEPTIONS
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)
