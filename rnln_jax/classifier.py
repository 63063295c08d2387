"""The scikit-learn estimator."""

import operator
import os
import warnings
from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import Any, Self

import flax.linen as nn
import numpy as np
import pandas as pd
from jaxtyping import Float, Int
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import roc_auc_score
from sklearn.utils import Bunch, Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from rnln_jax.data.inputs import as_labels, as_table
from rnln_jax.data.labels import split_labels
from rnln_jax.data.leaks import leak_message
from rnln_jax.data.sample import Sample
from rnln_jax.errors import InputError, InputWarning
from rnln_jax.estimation.explain.contributions import contributions, places_in_fit
from rnln_jax.estimation.explain.importance import permutation_importance
from rnln_jax.estimation.explain.metrics import auc
from rnln_jax.estimation.explain.motifs import Motif, find_motifs
from rnln_jax.estimation.later_finds import Validation, validate
from rnln_jax.estimation.methods import estimate
from rnln_jax.estimation.test.contradictions import looks_reversed
from rnln_jax.files.model_file import load_model, save_model
from rnln_jax.report.brief import brief
from rnln_jax.results.design import TO_CHECK
from rnln_jax.results.model import Model
from rnln_jax.results.result import Result
from rnln_jax.results.settings import MAX_BIAS, Network, Seed, Settings
from rnln_jax.scheduling.chunks import Progress


class _NoRowsError(InputError, AttributeError):
    """An `AttributeError`, so that ``hasattr`` is false for what a loaded model lacks."""


def _fitted(path: str) -> Any:
    return property(operator.attrgetter(path))


class RNLNClassifier(ClassifierMixin, BaseEstimator):
    """Learn from known positives and unlabeled rows how many rows are positive, and which.

    It corrects for bias in which positives are known, where the table shows it, and allows
    for ``max_bias`` where it does not. ``docs/python.md`` lists the fitted attributes.

    Args:
        method: ``"crossfit"``, or ``"paper"`` for the published recipe.
        network: A name such as ``"64-32-tanh"`` or ``"1layer_64motif"``, or a Flax module
            from (rows, ...) to (rows,) logits. ``None`` is the method's own.
        theta11: The share of positives that are known, if you know it.
        rounds: EM steps for each network. ``None`` is the method's own number.
        random_state: The same seed gives the same result on one machine.
        sequence: The column of X that holds DNA or RNA. For a plain list of them, 0.
        strands: ``"both"``, or ``"forward"`` to score sequences only as they are written.
        learning_rate: Adam's first step size, in the default method. ``None`` suits the input.
        bias: Columns that sway which positives become known. They stay features too.
        max_bias: How much likelier one kind of positive may be to be known than another, for
            reasons that the table does not show. 1 vouches for a random sample, given ``bias``.
        two_samples: Whether the known rows were drawn apart from the unlabeled ones.
    """

    def __init__(
        self,
        method: str = "crossfit",
        network: Network = None,
        theta11: float | None = None,
        rounds: int | None = None,
        random_state: Seed = None,
        sequence: Hashable = None,
        strands: str = "both",
        learning_rate: float | None = None,
        bias: Sequence[Hashable] | None = None,
        max_bias: float = MAX_BIAS,
        two_samples: bool = False,
    ) -> None:
        self.method = method
        self.network = network
        self.theta11 = theta11
        self.rounds = rounds
        self.random_state = random_state
        self.sequence = sequence
        self.strands = strands
        self.learning_rate = learning_rate
        self.bias = bias
        self.max_bias = max_bias
        self.two_samples = two_samples

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_fit")

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        bundle = super()._repr_mimebundle_(**options)
        return bundle | {"text/html": self._repr_html_()} if "text/html" in bundle else bundle

    def _repr_html_inner(self) -> str:
        """Once fitted, a notebook shows the answer in place of scikit-learn's diagram."""
        return brief(self._fit) if self.__sklearn_is_fitted__() else super()._repr_html_inner()

    @property
    def model_(self) -> Model:
        check_is_fitted(self)
        return self._fit.model if isinstance(self._fit, Result) else self._fit

    @property
    def result_(self) -> Result:
        check_is_fitted(self)
        if not isinstance(self._fit, Result):
            raise _NoRowsError("This needs a fresh fit. A model file holds no training rows.")
        return self._fit

    answer_ = _fitted("model_.answer")
    verdict_ = _fitted("answer_.verdict")
    theta11_ = _fitted("answer_.theta11")
    theta11_interval_ = _fitted("answer_.theta11_interval")
    prior_ = _fitted("answer_.prior")
    prior_interval_ = _fitted("answer_.prior_interval")
    hidden_share_ = _fitted("answer_.hidden_share")
    hidden_share_interval_ = _fitted("answer_.hidden_share_interval")
    encoder_ = _fitted("model_.encoder")
    network_ = _fitted("model_.ensemble.network")
    posterior_ = _fitted("result_.posterior")
    probability_ = _fitted("result_.probability")
    candidates_ = _fitted("result_.candidates")
    assumptions_ = _fitted("model_.assumptions")
    if_random_ = _fitted("model_.if_random")
    bias_ = property(lambda self: Bunch(**self.answer_.bias.summary()))
    profile_ = property(lambda self: self.model_.profile.copy())
    classes_ = property(lambda self: np.array(self.model_.schema.classes))
    n_features_in_ = property(lambda self: int(np.prod(self.model_.schema.shape)))

    @property
    def feature_names_in_(self) -> np.ndarray:
        if self.model_.schema.names is None:
            raise AttributeError("The columns of the fit had no names.")
        return np.array(self.model_.schema.names, object)

    def fit(
        self,
        X: Any,
        y: Any,
        groups: ArrayLike | None = None,
        progress: Progress | None = None,
        checked: ArrayLike | None = None,
    ) -> Self:
        """Fit to a table and two label values: 1 and 0, or words such as known and unlabeled.

        Args:
            X: An array, sparse matrix or DataFrame. Text and missing cells are fine. With a
                module of your own, it can be an array of any shape.
            y: The label z of each row.
            groups: Rows that share a value are not independent, and stay in one fold.
            progress: Called with the number of networks trained, and their total.
            checked: For each row 1 or 0, if its true class was found out later, and else NaN.
        """
        settings = Settings(**self.get_params(deep=False))
        classes, z, guessed = split_labels(y, len(as_table(X, self.sequence)[0]))
        labels = tuple(classes.tolist())
        sample = Sample.of(
            X, z, groups, self.sequence, labels, checked=checked, two_samples=self.two_samples
        )
        doubts = list(sample.notes)
        if sample.leaks.copies:
            doubts.append(leak_message(sample.columns[list(sample.leaks.copies)].tolist()))
        result = estimate(sample, settings, progress)
        if guessed and (z.mean() > 0.5 or looks_reversed(result.probability, z)):
            doubts.append(
                f"The label {labels[1]!r} was taken to mean known, but those rows look like the "
                "unlabeled ones. To be sure, pass 1 for a known row and 0 for the rest."
            )
        for doubt in doubts:
            warnings.warn(doubt, InputWarning, stacklevel=2)
        self._fit: Result | Model = result
        table = self.model_.table(X)
        self._hashes = pd.Series(sample.encoder.fingerprints(table), table.index)
        return self

    def _new_table(self, X: Any) -> pd.DataFrame:
        return validate_data(self, self.model_.table(X), reset=False, skip_check_array=True)

    def predict_proba(self, X: Any) -> Float[np.ndarray, "rows 2"]:
        """P(y | x): the chance that each row is negative, and that it is positive."""
        positive = self.model_.probability(self._new_table(X))
        return np.column_stack([1 - positive, positive])

    def predict(self, X: Any) -> np.ndarray:
        """``classes_[1]`` for each row that is more likely positive than not."""
        more_likely = self.predict_proba(X).argmax(axis=1)
        return self.classes_[more_likely]

    def score(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> float:
        """The AUC of known against unlabeled rows.

        Accuracy would reward calling every hidden positive negative. This AUC needs no
        negatives, and it orders models as the AUC against the true classes does.
        """
        positive = self.predict_proba(X)[:, 1]
        z = as_labels(y, len(positive)) == self.classes_[1]
        if z.all() or not z.any():
            raise InputError("A score needs both known and unlabeled rows.")
        if sample_weight is None:
            return auc(positive, z)
        return float(roc_auc_score(z, positive, sample_weight=sample_weight))

    def to_check(self, n: int = TO_CHECK) -> Int[np.ndarray, " n"]:
        """The positions of the unlabeled rows whose true class would tell most, in order."""
        return self.result_.to_check(n)

    def validate(self, found: ArrayLike) -> Validation:
        """Judge the fit by positives that were found later: a boolean for each of its rows."""
        return validate(self.candidates_, found, self.answer_.hidden_share_interval[1])

    def importances(self, X: Any) -> pd.DataFrame:
        """Out-of-fold permutation importance of each column of the table that was fitted."""
        return permutation_importance(self.result_, self.result_.table(X))

    def explain(self, X: Any) -> pd.DataFrame:
        """Each column's part in each row's score, which is the log-odds of being positive.

        A row's parts add up to its score less ``attrs["baseline"]``, the score of an average
        row. Rows of the fit are known by their cells, and explained out of fold.
        """
        table, fit = self._new_table(X), self._fit
        if not isinstance(fit, Result):
            return contributions(fit, table)
        hashes = fit.model.encoder.fingerprints(table)
        return contributions(fit, table, places_in_fit(self._hashes, hashes, table.index))

    def motifs(self, X: Any) -> list[Motif]:
        """The motifs that matter most in the sequences that were fitted, the best first."""
        return find_motifs(self.result_, self.result_.table(X))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a safetensors file with the answer and all that prediction needs."""
        save_model(self.model_, Path(path))

    @classmethod
    def load(cls, path: str | os.PathLike[str], network: nn.Module | None = None) -> Self:
        """Read a saved model. Pass ``network`` if it was fitted with a module of your own."""
        model = load_model(Path(path), network)
        classifier = cls(**vars(model.settings))
        classifier._fit = model
        return classifier
