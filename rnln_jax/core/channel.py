"""The noisy channel from the hidden class y to the observed label z.

A channel is a 2×2 matrix with ``theta[i, j] = P(z=j | y=i)``, or one such matrix for each
row. Everything here takes the network's logits and works in log space, so a zero in the matrix
or a saturated logit gives no NaN. Equation numbers are Bekker, Chorev, Carmel and Goldberger's.
"""

import jax
import jax.numpy as jnp
from jax.typing import ArrayLike
from jaxtyping import Array, Float, Shaped

Channel = Float[Array, "*rows 2 2"]
PerRow = Float[Array, " rows"]
Labels = Shaped[Array, " rows"]
Scalar = Float[Array, ""]


@jax.jit
def restricted_channel(theta11: ArrayLike) -> Float[Array, "*models 2 2"]:
    """The channel of section 2.2, in which a negative is never known.

    EM cannot leave this family: with θ₀₁ = 0 every known row has posterior 1, so
    Eq. 7 returns θ₀₁ = 0 again, and its θ₁₁ is Eq. 11.
    """
    # With one for each row, stacking the four cells would take an eighth of a training step.
    known = jnp.asarray(theta11, float)[..., None, None]
    return jnp.array([[1, 0], [1, 0]]) + known * jnp.array([[0, 0], [-1, 1]])


def offset_channel(theta: Channel, offset: PerRow) -> Channel:
    """A restricted channel for each row, with its ``offset`` added to the log-odds of θ₁₁."""
    return restricted_channel(jax.nn.sigmoid(jax.scipy.special.logit(theta[1, 1]) + offset))


def _log_emissions(z: Labels, theta: Channel) -> tuple[PerRow, PerRow]:
    """log P(z | y=0) and log P(z | y=1), for each row."""
    log_theta = jnp.log(theta)
    return (
        jnp.where(z, log_theta[..., 0, 1], log_theta[..., 0, 0]),
        jnp.where(z, log_theta[..., 1, 1], log_theta[..., 1, 0]),
    )


def _weighted_sum(values: PerRow, weights: PerRow | None) -> Scalar:
    if weights is None:
        return values.sum()
    # A row of weight 0 is absent, even if the channel gives it a likelihood of 0.
    return jnp.where(weights > 0, weights * values, 0).sum()


def log_likelihood(
    logits: PerRow, z: Labels, theta: Channel, weights: PerRow | None = None
) -> Scalar:
    """Eq. 3: Σₜ log Σᵢ P(zₜ | y=i) P(y=i | xₜ)."""
    if_negative, if_positive = _log_emissions(z, theta)
    per_row = jnp.logaddexp(
        if_negative + jax.nn.log_sigmoid(-logits), if_positive + jax.nn.log_sigmoid(logits)
    )
    return _weighted_sum(per_row, weights)


def log_likelihood_ratio(z: Labels, theta: Channel) -> PerRow:
    """What a row's label adds to its log-odds: log P(z | y=1) − log P(z | y=0)."""
    if_negative, if_positive = _log_emissions(z, theta)
    return if_positive - if_negative


def e_step(logits: PerRow, z: Labels, theta: Channel) -> PerRow:
    """Eq. 5: the posterior cₜ = P(y=1 | xₜ, zₜ), by Bayes' rule on the log-odds."""
    return jax.nn.sigmoid(logits + log_likelihood_ratio(z, theta))


def update_theta(posterior: PerRow, z: Labels, weights: PerRow | None = None) -> Channel:
    """Eq. 7: θᵢⱼ = Σₜ cₜᵢ [zₜ = j] / Σₜ cₜᵢ.

    A class with no posterior mass says nothing about its row of the channel. It gets
    the noise-free row, which keeps a restricted channel restricted.
    """
    counts = jnp.array(
        [
            [_weighted_sum(jnp.where(z == label, mass, 0), weights) for label in (0, 1)]
            for mass in (1 - posterior, posterior)
        ]
    )
    counts = jnp.where(counts.sum(axis=1, keepdims=True) == 0, jnp.eye(2), counts)
    # XLA divides through a reciprocal, so a share can round to just above 1.
    known = jnp.minimum(counts[:, 1] / counts.sum(axis=1), 1)
    return jnp.stack([1 - known, known], axis=1)


@jax.custom_jvp
def _softplus(logits: PerRow) -> PerRow:
    return jax.nn.softplus(logits)


# One exponential, where differentiating softplus would take two and a logarithm.
_softplus.defjvps(lambda tangent, _, logits: tangent * jax.nn.sigmoid(logits))


def weighted_cross_entropy(
    logits: PerRow, posterior: PerRow, weights: PerRow | None = None
) -> Scalar:
    """Minus Eq. 8: −Σₜ [(1 − cₜ) log(1 − g(xₜ)) + cₜ log g(xₜ)].

    The posterior is a constant here. At the parameters that produced it, the gradient
    equals that of the negative log-likelihood (Fisher's identity).
    """
    target = jax.lax.stop_gradient(posterior)
    return _weighted_sum(_softplus(logits) - target * logits, weights)
