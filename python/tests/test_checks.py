"""The estimator checks of scikit-learn and imbalanced-learn."""

import pytest
from conftest import QUICK
from imblearn.utils import estimator_checks as imblearn_checks
from sklearn.utils import estimator_checks as sklearn_checks

from relddpm import Imputer, Oversampler

pytestmark = pytest.mark.filterwarnings("ignore::relddpm.RelddpmWarning")


@sklearn_checks.parametrize_with_checks([Imputer(**QUICK, random_state=0), Oversampler(**QUICK, random_state=0)])
def test_scikit_learn(estimator, check):
    check(estimator)


@imblearn_checks.parametrize_with_checks([Oversampler(**QUICK, guidance=0, random_state=0)])
def test_imbalanced_learn(estimator, check):
    check(estimator)
