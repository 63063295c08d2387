"""The true classes that the user found out for some unlabeled rows."""

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float
from numpy.typing import ArrayLike

from rnln_jax.errors import InputError
from rnln_jax.messages import some

Outcomes = Float[np.ndarray, " rows"]
"""1 for an unlabeled row that proved positive, 0 for one that proved negative, and else NaN."""


def as_outcomes(
    checked: ArrayLike | None, z: Bool[np.ndarray, " rows"], names: pd.Index
) -> Outcomes | None:
    """``None`` if no unlabeled row was checked. A known row that is confirmed tells nothing."""
    if checked is None:
        return None
    if np.shape(checked) != z.shape:
        raise InputError(f"There are {len(z)} rows, but checked has shape {np.shape(checked)}.")
    cells = pd.Series(np.asarray(checked))
    values = cells.dropna()
    if not (usual := values.isin([0, 1, False, True])).all():
        odd = some(values[~usual].drop_duplicates().tolist())
        raise InputError(f"checked must be 1, 0 or NaN for each row, but it has {odd}.")
    outcomes = cells.to_numpy(float, na_value=np.nan, copy=True)
    if (denied := z & (outcomes == 0)).any():
        which = some(names[denied].tolist())
        raise InputError(
            f"These rows are known positives, yet were checked as no: {which}. "
            "Take them out of the known rows, or out of the checks."
        )
    outcomes[z] = np.nan
    return None if np.isnan(outcomes).all() else outcomes
