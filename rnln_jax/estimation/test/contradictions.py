"""Whether the label rate contradicts what the user said of the labels."""

import numpy as np
from scipy import special

from rnln_jax.errors import InputError
from rnln_jax.results.bins import Bins
from rnln_jax.words import percent

_STANDARD_ERRORS, _LEEWAY = 3.0, 1.1
_ENDS = 0.1


def check_theta11(bins: Bins, theta11: float) -> None:
    """Even rows that are all positive are known with a chance of only θ₁₁."""
    most = special.expit(special.logit(min(_LEEWAY * theta11, 1)) + bins.offset)
    rows = bins.known + bins.unlabeled
    known, rows, expected, variance = (
        values[::-1].cumsum()
        for values in (bins.known, rows, rows * most, rows * most * (1 - most) / bins.weight)
    )
    excess = np.where(expected >= 5, known - expected, 0) / np.sqrt(variance + 1e-9)
    if excess[top := excess.argmax()] > _STANDARD_ERRORS:
        raise InputError(
            f"The data contradict theta11 = {theta11:g}: of the {rows[top]:,.0f} best rows, "
            f"{percent(known[top] / rows[top])} are already known. Leave --theta11 out to have it "
            "estimated. If some positives are likelier to be known, name the columns in --bias."
        )


def looks_reversed(score: np.ndarray, z: np.ndarray) -> bool:
    """Whether the unlabeled rows look like one pure class, and the known rows like a mixture."""
    order, count = np.argsort(score), max(int(_ENDS * len(z)), 1)
    known_at_bottom, unlabeled_at_top = z[order[:count]].mean(), 1 - z[order[-count:]].mean()
    return bool(known_at_bottom > max(3 * unlabeled_at_top, 0.1))
