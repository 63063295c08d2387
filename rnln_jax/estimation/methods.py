"""Fit a sample by the method that the settings name."""

import numbers

from rnln_jax.data.sample import Sample
from rnln_jax.errors import InputError
from rnln_jax.estimation.crossfit import fit_crossfit
from rnln_jax.estimation.paper import fit_paper
from rnln_jax.results.result import Result
from rnln_jax.results.settings import Settings
from rnln_jax.scheduling.chunks import Progress, one_blas_thread
from rnln_jax.scheduling.hosts import require_same

_METHODS = {"crossfit": fit_crossfit, "paper": fit_paper}


@one_blas_thread()
def estimate(sample: Sample, settings: Settings, progress: Progress | None = None) -> Result:
    """``progress`` is called with the number of networks trained, and their total."""
    rows = sample.digest, sample.z, sample.groups, sample.checked
    require_same({"the rows": rows, **vars(settings)})
    if settings.method not in _METHODS:
        raise InputError(f"method must be {' or '.join(_METHODS)}, not {settings.method!r}.")
    theta11 = settings.theta11
    if theta11 is not None and not (
        isinstance(theta11, numbers.Real) and sample.known_share <= theta11 <= 1
    ):
        raise InputError(
            f"theta11 is {theta11!r}, but it must lie between the share of rows "
            f"that are known ({sample.known_share:.4g}) and 1."
        )
    return _METHODS[settings.method](sample, settings, progress)
