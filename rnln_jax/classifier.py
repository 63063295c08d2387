"""The scikit-learn estimator, and the paper's likelihood curve, on arrays and DataFrames."""

import dataclasses
import numbers
import os
from pathlib import Path
from typing import Any, Self

import flax.linen as nn
import jax
import numpy as np
import pandas as pd
from jaxtyping import Float
from numpy.typing import ArrayLike
from scipy import special
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from rnln_jax.core import MLP
from rnln_jax.core.chunks import Progress
from rnln_jax.core.networks import init_variables, named_network
from rnln_jax.data.arrays import as_labels, as_table, split_labels
from rnln_jax.data.encoding import Encoder
from rnln_jax.data.model_file import read_model, write_model
from rnln_jax.errors import InputError
from rnln_jax.estimation import crossfit, paper
from rnln_jax.estimation.answer import ASSUMPTIONS, Answer, Scorer
from rnln_jax.estimation.candidates import candidates
from rnln_jax.estimation.importance import permutation_importance
from rnln_jax.estimation.metrics import auc
from rnln_jax.estimation.profile import THETAS, in_sample_profile
from rnln_jax.estimation.units import units_of_copies, units_of_groups

Seed = int | np.random.RandomState | None

_NETWORKS = {"crossfit": crossfit.NETWORK, "paper": paper.NETWORK}


def _module(network: str | nn.Module | None, default: nn.Module) -> nn.Module:
    if isinstance(network, nn.Module):
        return network
    try:
        return default if network is None else named_network(str(network))
    except ValueError as error:
        raise InputError(str(error)) from error


def _seed(random_state: Seed) -> int:
    return int(check_random_state(random_state).randint(2**31 - 1))


class RNLNClassifier(ClassifierMixin, BaseEstimator):
    """Learn from known positives and unlabeled rows how many rows are positive, and which.

    The answer assumes that the known rows are a random sample of the positives, and that
    some kinds of row are always positive. ``docs/python.md`` lists the fitted attributes.

    Args:
        method: ``"crossfit"``, or ``"paper"`` for the published recipe.
        network: A name such as ``"logistic"`` or ``"64-32-tanh"``, or a Flax module from
            (rows, inputs) to (rows,) logits. ``None`` is the method's own.
        theta11: The share of positives that are known, if you know it.
        rounds: EM steps for each network. ``None`` is the method's own number.
        random_state: The same seed gives the same result on one machine.
    """

    def __init__(
        self,
        method: str = "crossfit",
        network: str | nn.Module | None = None,
        theta11: float | None = None,
        rounds: int | None = None,
        random_state: Seed = None,
    ) -> None:
        self.method = method
        self.network = network
        self.theta11 = theta11
        self.rounds = rounds
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        return tags

    def _check_parameters(self, known_share: float) -> None:
        if self.method not in _NETWORKS:
            raise InputError(f"method must be {' or '.join(_NETWORKS)}, not {self.method!r}.")
        if self.rounds is not None and not (
            isinstance(self.rounds, numbers.Integral) and self.rounds > 0
        ):
            raise InputError(f"rounds must be a positive whole number, not {self.rounds!r}.")
        if self.theta11 is not None and not (
            isinstance(self.theta11, numbers.Real) and known_share <= self.theta11 <= 1
        ):
            raise InputError(
                f"theta11 is {self.theta11!r}, but it must lie between the share of rows "
                f"that are known ({known_share:.4g}) and 1."
            )

    def fit(
        self, X: Any, y: Any, groups: ArrayLike | None = None, progress: Progress | None = None
    ) -> Self:
        """Fit to a table and two label values, of which the greater means known.

        Args:
            X: An array, sparse matrix or DataFrame. Text and missing cells are fine.
            y: The label z of each row.
            groups: Rows that share a value are not independent, and stay in one fold.
            progress: Called with the number of networks trained, and their total.
        """
        table = as_table(X)
        validate_data(self, table, y, skip_check_array=True)
        classes, z = split_labels(y, len(table))
        self._check_parameters(z.mean())
        if groups is not None and np.shape(groups) != z.shape:
            raise InputError(f"There are {len(z)} rows, but groups has shape {np.shape(groups)}.")
        network = _module(self.network, _NETWORKS[self.method])
        theta11 = None if self.theta11 is None else float(self.theta11)
        rng = np.random.default_rng(_seed(self.random_state))

        encoder = Encoder.fit(table)
        x = encoder.encode(table)
        if self.method == "paper":
            fit = paper.fit_paper(x, z, network, theta11, self.rounds, rng, progress)
        else:
            units = (
                units_of_copies(encoder, table, z) if groups is None else units_of_groups(groups)
            )
            fit = crossfit.fit_crossfit(x, z, units, network, theta11, self.rounds, rng, progress)

        self._adopt(classes, encoder, network, fit.scorer, fit.answer, fit.profile)
        self.id_column_: str | None = None
        self.posterior_ = fit.posterior
        self.probability_ = special.expit(fit.log_odds)
        self.candidates_ = candidates(fit.answer, fit.posterior, z).set_axis(table.index)
        self._folds = fit.folds
        return self

    def _adopt(
        self,
        classes: np.ndarray,
        encoder: Encoder,
        network: nn.Module,
        scorer: Scorer,
        answer: Answer,
        profile: pd.DataFrame,
    ) -> None:
        """Set the fitted state that a model file holds."""
        self.classes_ = classes
        self.encoder_ = encoder
        self.network_ = network
        self._scorer = scorer
        self.answer_ = answer
        self.profile_ = profile
        self.assumptions_ = ASSUMPTIONS
        self.verdict_ = answer.verdict
        self.theta11_, self.theta11_interval_ = answer.theta11, answer.theta11_interval
        self.prior_, self.prior_interval_ = answer.prior, answer.prior_interval
        self.hidden_share_ = answer.hidden_share
        self.hidden_share_interval_ = answer.hidden_share_interval

    def _table(self, X: Any) -> pd.DataFrame:
        check_is_fitted(self, "classes_")
        return validate_data(self, as_table(X), reset=False, skip_check_array=True)

    def predict_proba(self, X: Any) -> Float[np.ndarray, "rows 2"]:
        """P(y | x): the chance that each row is negative, and that it is positive."""
        table = self._table(X)
        positive = self._scorer.probability(self.network_, self.encoder_.encode(table))
        return np.column_stack([1 - positive, positive])

    def predict(self, X: Any) -> np.ndarray:
        """``classes_[1]`` for each row that is more likely positive than not."""
        more_likely = self.predict_proba(X).argmax(axis=1)
        return self.classes_[more_likely]

    def score(self, X: Any, y: Any) -> float:
        """The AUC of known against unlabeled rows.

        Accuracy would reward calling every hidden positive negative. This AUC needs no
        negatives, and it orders models as the AUC against the true classes does.
        """
        positive = self.predict_proba(X)[:, 1]
        z = as_labels(y, len(positive)) == self.classes_[1]
        if z.all() or not z.any():
            raise InputError("A score needs both known and unlabeled rows.")
        return auc(positive, z)

    def importances(self, X: Any) -> pd.DataFrame:
        """Out-of-fold permutation importance of each column of the table that was fitted."""
        table = self._table(X)
        if self._folds is None:
            raise InputError("Importances need the folds of a fit by the default method.")
        if len(table) != len(self.posterior_):
            raise InputError("Importances are out of fold, so X must be the table of the fit.")
        z = self.candidates_["known"].to_numpy(bool)
        rng = np.random.default_rng(_seed(self.random_state))
        result = permutation_importance(
            self.network_, self._scorer, self._folds, self.encoder_, table, z, rng
        )
        result.insert(0, "column", table.columns)
        return result.sort_values("importance", ascending=False, kind="stable", ignore_index=True)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a safetensors file with the answer and all that prediction needs.

        It leaves out the results for the training rows, so it does not list the known ones.
        """
        check_is_fitted(self, "classes_")
        parameters = self.get_params(deep=False)
        if not isinstance(self.network, str):
            parameters["network"] = None
        if isinstance(self.random_state, np.random.RandomState):
            parameters["random_state"] = None
        network = self.network_
        description = {
            "parameters": parameters,
            "mlp": [network.widths, network.activation, network.dropout]
            if type(network) is MLP
            else None,
            "classes": self.classes_,
            "names": getattr(self, "feature_names_in_", None),
            "id_column": self.id_column_,
            "encoder": dataclasses.asdict(self.encoder_),
            "answer": dataclasses.asdict(self.answer_),
            "assumptions": ASSUMPTIONS,
            "profile": self.profile_.to_dict("list"),
        }
        write_model(Path(path), description, self._scorer._asdict())

    @classmethod
    def load(cls, path: str | os.PathLike[str], network: nn.Module | None = None) -> Self:
        """Read a saved model. Pass ``network`` if it was fitted with a module of your own."""
        saved, arrays = read_model(Path(path))
        if network is None and saved["mlp"] is None:
            raise InputError(
                f"{path} was fitted with a Flax module of its maker's own. "
                "Load it in Python, and pass that module as network=."
            )
        model = cls(**saved["parameters"])
        module = network or MLP(*saved["mlp"])
        if model.network is None and module != _NETWORKS[model.method]:
            model.network = module
        encoder, scorer = Encoder.from_dict(saved["encoder"]), Scorer(**arrays)
        if network is not None:
            fresh = init_variables(network, jax.random.key(0), jax.numpy.zeros((1, encoder.width)))
            if jax.tree.map(np.shape, fresh) != jax.tree.map(
                lambda v: v.shape[1:], scorer.variables
            ):
                raise InputError(f"The weights in {path} do not fit the network that was passed.")
        answer = Answer(
            **saved["answer"] | {"prior_interval": tuple(saved["answer"]["prior_interval"])}
        )
        profile = pd.DataFrame(saved["profile"])
        model._adopt(np.array(saved["classes"]), encoder, module, scorer, answer, profile)
        model.id_column_, model._folds = saved["id_column"], None
        model.n_features_in_ = len(encoder.columns)
        if saved["names"] is not None:
            model.feature_names_in_ = np.array(saved["names"], object)
        return model


def profile_likelihood(
    X: Any,
    z: Any,
    thetas: ArrayLike = THETAS,
    *,
    network: str | nn.Module | None = None,
    restarts: int = 2,
    random_state: Seed = 0,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """The paper's in-sample likelihood at each θ₁₁ (Figures 6 and 7), from one sweep.

    The curve rises to a plateau, and its highest point is not a good estimate of θ₁₁:
    use `RNLNClassifier` for that. The network is the paper's unless you choose another.

    Returns:
        ``theta11``, ``hidden_share`` (the mean posterior of the unlabeled rows) and
        ``log_likelihood`` (summed over rows, for the best of the ``restarts``).
    """
    table = as_table(X)
    known = split_labels(z, len(table))[1]
    x = Encoder.fit(table).encode(table)
    module, values = _module(network, paper.NETWORK), np.asarray(thetas, float)
    return in_sample_profile(x, known, values, module, restarts, _seed(random_state), progress)
