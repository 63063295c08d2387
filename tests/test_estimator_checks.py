import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from rnln_jax import RNLNClassifier


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.filterwarnings("ignore::rnln_jax.errors.InputWarning")
@parametrize_with_checks([RNLNClassifier(network="logistic", rounds=100, random_state=0)])
def test_scikit_learn(estimator, check):
    check(estimator)
