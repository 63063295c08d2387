"""The paper's likelihood curve, on arrays and DataFrames."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rnln_jax.data.inputs import as_table
from rnln_jax.data.labels import split_labels
from rnln_jax.data.sample import Sample
from rnln_jax.estimation.in_sample import THETAS, in_sample_profile
from rnln_jax.estimation.networks import choose_network
from rnln_jax.results.settings import Network, Seed, Settings
from rnln_jax.scheduling.chunks import Progress, one_blas_thread


@one_blas_thread()
def profile_likelihood(
    X: Any,
    z: Any,
    thetas: ArrayLike = THETAS,
    *,
    network: Network = None,
    sequence: Hashable = None,
    strands: str = "both",
    restarts: int = 2,
    random_state: Seed = 0,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """The paper's in-sample likelihood at each θ₁₁ (Figures 6 and 7), from one sweep.

    The curve rises to a plateau, and its highest point is not a good estimate of θ₁₁:
    use `RNLNClassifier` for that. On a table, the default network is the paper's.

    Returns:
        ``theta11``, ``hidden_share`` (the mean posterior of the unlabeled rows) and
        ``log_likelihood`` (summed over rows, for the best of the ``restarts``).
    """
    settings = Settings(
        "paper", network, random_state=random_state, sequence=sequence, strands=strands
    )
    known = split_labels(z, len(as_table(X, sequence)[0]))[1]
    sample = Sample.of(X, known, sequence=sequence)
    module, values = choose_network(settings, sample.encoder), np.asarray(thetas, float)
    return in_sample_profile(sample, values, module, restarts, settings.draw_seed(), progress)
