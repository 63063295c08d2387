"""Which of two label values means known."""

from typing import Any

import numpy as np
import pandas as pd
from jaxtyping import Bool

from rnln_jax.data.inputs import as_labels
from rnln_jax.errors import InputError

_KNOWN = """1 + yes y true t known positive pos p labeled labelled observed confirmed verified
    validated present presence case hit"""
_UNLABELED = """0 -1 - ? no n false f unknown unlabeled unlabelled unl u negative neg unobserved
    unconfirmed unverified unvalidated untested background absent absence control other rest none
    na candidate"""
KNOWN_WORDS, UNLABELED_WORDS = frozenset(_KNOWN.split()), frozenset(_UNLABELED.split())


def _leaning(label: Any) -> int:
    """1 for a usual word for known, −1 for one for unlabeled, and otherwise 0."""
    word = f"{label:g}" if isinstance(label, float) else str(label).strip().lower()
    first, *rest = word.replace("_", " ").replace("-", " ").split() or [""]
    if word in UNLABELED_WORDS or not word or (rest and first in UNLABELED_WORDS | {"not", "non"}):
        return -1
    return int(word in KNOWN_WORDS or (bool(rest) and first in KNOWN_WORDS))


def _two_classes(labels: np.ndarray) -> np.ndarray:
    classes = np.unique(labels)
    if len(classes) > 2:
        from sklearn.utils.multiclass import type_of_target

        raise InputError(
            "Only binary classification is supported. The labels must take two values, "
            f"unlabeled and known, but they are {type_of_target(labels, input_name='y')}."
        )
    if len(classes) < 2:
        raise InputError(
            f"Every row has the label {classes[0]}, so there is only one class. "
            "A fit needs both known and unlabeled rows."
        )
    if labels.dtype.kind == "f" and np.isinf(classes).any():
        raise InputError("The labels contain infinity.")
    return classes


def split_labels(y: Any, rows: int) -> tuple[np.ndarray, Bool[np.ndarray, " rows"], bool]:
    """The values for unlabeled and for known, the known rows, and whether that was a guess.

    The usual words are understood. Otherwise the later of two ordered categories means known,
    or else the greater value.
    """
    labels = as_labels(y, rows)
    classes = _two_classes(labels)
    first, second = map(_leaning, classes.tolist())
    numbers = classes.dtype.kind in "biuf"
    understood = first < 0 < second if numbers else first != second
    dtype = getattr(y, "dtype", None)
    if understood:
        classes = classes[:: 1 if first < second else -1]
    elif isinstance(dtype, pd.CategoricalDtype) and dtype.ordered:
        classes = classes[np.argsort(dtype.categories.get_indexer(classes))]
    return classes, labels == classes[1], not understood
