"""The paper's in-sample curve, l(θ₁₁) = max over the weights of Eq. 3: Figures 6 and 7."""

from functools import partial

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
from jaxtyping import Array, Float, Int

from rnln_jax.core import Batch, Schedule, Status, Trained, e_step, forward, grid, log_likelihood
from rnln_jax.data.sample import Sample
from rnln_jax.errors import InputError
from rnln_jax.estimation.rank.plans import adam, choose_plan
from rnln_jax.results.settings import Settings
from rnln_jax.scheduling.chunks import Progress, map_chunks, take
from rnln_jax.scheduling.programs import program
from rnln_jax.scheduling.sizes import rows_at_once
from rnln_jax.scheduling.sweeps import sweep

THETAS = np.linspace(0.01, 0.99, 99)
_ROUNDS, _RARE = 1000, 0.02
"""The logits must fall from 0 to the log of the known share. Below this share that takes longer,
and a fit that stops short makes a false peak."""


@partial(program, static=1)
def _sums(network: nn.Module, trained: Trained, blocks: Batch) -> Float[Array, "1 models 2"]:
    """Over one block of rows: each model's hidden positives, and its log-likelihood."""
    x, z, weights, _ = take(blocks, 0)

    def of_one(model: Trained) -> Float[Array, "2"]:
        logits, theta = forward(network, model.variables, x), jnp.asarray(model.theta)
        hidden = (e_step(logits, z, theta) * weights * ~z).sum()
        return jnp.stack([hidden, log_likelihood(logits, z, theta, weights)])

    return jax.lax.map(of_one, trained)[None]


def _summarise(
    network: nn.Module, trained: Trained, sample: Sample
) -> Float[np.ndarray, "models 2"]:
    """Each model's hidden share and log-likelihood, or NaN if it diverged."""
    x, z, size = sample.x, sample.z, rows_at_once(network, sample.x)

    def of_block(trained: Trained, start: Int[np.ndarray, "1"]) -> Array:
        rows = start[:, None] + np.arange(size)
        block = x.take(rows, axis=0, mode="clip"), z.take(rows, mode="clip"), rows < len(z)
        return _sums(network, trained, Batch(*block))

    sums = map_chunks(of_block, np.arange(0, len(z), size), 1, shared=(trained,))
    results = sums.sum(axis=0, dtype=float) / [(~z).sum(), 1]
    return np.where(trained.status[:, None] == Status.OK, results, np.nan)


def in_sample_profile(
    sample: Sample,
    thetas: Float[np.ndarray, " thetas"],
    network: nn.Module,
    restarts: int,
    seed: int,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """Train at each θ₁₁ and keep the best restart. If all of them diverge, the row is NaN."""
    if thetas.ndim != 1 or not len(thetas) or not np.all((thetas > 0) & (thetas <= 1)):
        raise InputError("The values of theta11 must be a list of numbers above 0 and at most 1.")
    if restarts < 1:
        raise InputError("restarts must be at least 1.")
    models, plan = grid(thetas, restarts, seed=seed), choose_plan(sample, Settings())
    rounds = _ROUNDS * int(np.ceil(np.log(sample.known_share) / np.log(_RARE)))
    optimizer, schedule = adam(plan.learning_rate, rounds), Schedule(rounds, plan.batch)
    trained = sweep(network, optimizer, sample.x, sample.z, models, schedule, progress=progress)
    tries = _summarise(network, trained, sample).reshape(len(thetas), restarts, 2)
    best = np.nan_to_num(tries[..., 1], nan=-np.inf).argmax(axis=1)
    hidden_share, likelihood = tries[np.arange(len(thetas)), best].T
    return pd.DataFrame(
        {"theta11": thetas, "hidden_share": hidden_share, "log_likelihood": likelihood}
    )
