"""Simulated tables that are built to fool the estimate. Each should hold the truth, or stop."""

import warnings

import numpy as np

from rnln_jax import RNLNClassifier
from rnln_jax.data.leaks import find_leaks
from rnln_jax.data.simulated import Simulated, simulate
from rnln_jax.errors import InputError, InputWarning

_SPOILT = {
    "clean": lambda noise, z, u: noise,
    "label_copy": lambda noise, z, u: np.where(u > 0.01, z, np.nan),
    "blank_in_known": lambda noise, z, u: np.where(u < 0.3 * z, np.nan, noise),
    "blank_in_unlabeled": lambda noise, z, u: np.where(u < 0.5 - 0.48 * z, np.nan, noise),
    "shifted_batch": lambda noise, z, u: noise + z,
    "annotated": lambda noise, z, u: np.where(u < 0.2 * z, np.ceil(40 * u), 0),
}
"""What becomes of a column of noise, given the label and a uniform draw."""

TRAPS = *_SPOILT, "families", "families_no_signal", "wrong_theta11", "dozen_groups", "huge_group"
_RELATIVES = 10


def trap(kind: str, rows: int, columns: int, seed: int) -> Simulated:
    """30% of the rows are positive, and 30% of those are known."""
    rng, separation = np.random.default_rng([seed, 1]), 0 if kind == "families_no_signal" else 4
    records = rows // _RELATIVES if kind.startswith("families") else rows
    table, z, truth = simulate(records, columns, 4, 0.3, 0.3, separation, seed=seed)
    if records < rows:
        of_row = rng.permutation(rows) % records
        table = table.take(of_row).reset_index(drop=True) + rng.normal(0, 0.15, (rows, columns))
        return Simulated(table, z[of_row], truth[of_row])
    spoil = _SPOILT.get(kind, _SPOILT["clean"])
    table.iloc[:, -1] = spoil(table.iloc[:, -1].to_numpy(), z, rng.random(rows))
    return Simulated(table, z, truth)


def outcome(kind: str, size: str, seed: int) -> str:
    """``holds``, ``stops`` with the cause, or ``wrong``."""
    rows, columns = map(int, size.split("x"))
    table, z, truth = trap(kind, rows, columns, seed)
    if find_leaks(table, z).copies:
        return "stops"
    groups = {"dozen_groups": np.arange(rows) % 12, "huge_group": np.arange(rows).clip(0.9 * rows)}
    model = RNLNClassifier(theta11=0.1 if kind == "wrong_theta11" else None, random_state=seed)
    try:
        with warnings.catch_warnings(action="ignore", category=InputWarning):
            model.fit(table, z, groups.get(kind))
    except InputError:
        return "stops"
    if kind in groups and model.verdict_ == "no_signal":
        return "stops" if model.answer_.few_groups else "wrong"
    low, high = model.prior_interval_
    return "holds" if low <= truth.mean() <= high else "wrong"
