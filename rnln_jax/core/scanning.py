"""Convolution along sequences, and its maximum, written to stay quick under `vmap`.

The number of positions is a multiple of `BLOCK`, and positions that hold no base are 0.
"""

import functools

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Shaped

from rnln_jax.core.networks import EXACT

Strands = Float[Array, "rows strands positions channels"]
Present = Bool[Array, "rows #strands positions 1"]
Kernel = Float[Array, "width channels kernels"]
Pooled = Float[Array, "rows kernels"]

BLOCK = 8


def _reach(width: int) -> int:
    """How many blocks the windows that start in one block cover."""
    return -(-(width + BLOCK - 1) // BLOCK)


def _padded(h: Strands, width: int) -> Strands:
    """Zeros on both sides, so that the window that starts at p is centred on position p."""
    margin = (_reach(width) - 1) * BLOCK
    return jnp.pad(h, ((0, 0), (0, 0), (width // 2, margin - width // 2), (0, 0)))


def convolve(h: Strands, kernel: Kernel) -> Strands:
    """A centred convolution, as one product with a banded matrix for each block of positions.

    Under `vmap` a library convolution becomes a grouped one, which is slow. A product
    stays a product, and blocks copy the input far less often than single windows would.
    """
    rows, strands, positions, channels = h.shape
    width, reach = len(kernel), _reach(len(kernel))
    parts = _padded(h, width).reshape(rows * strands, -1, BLOCK * channels)
    stretches = jnp.concatenate([parts[:, i : i + positions // BLOCK] for i in range(reach)], 2)
    shifted = [((i, reach * BLOCK - width - i), (0, 0), (0, 0)) for i in range(BLOCK)]
    band = jnp.concatenate([jnp.pad(kernel, margins) for margins in shifted], axis=2)
    out = jnp.matmul(stretches, band.reshape(stretches.shape[2], -1), precision=EXACT)
    return out.reshape(rows, strands, positions, -1)


def _scores(h: Strands, present: Present, kernel: Kernel) -> Float[Array, "rows blocks 8 kernels"]:
    """Reduced over the blocks first, a whole block of every kernel fills the vector lanes."""
    scores = jnp.where(present, convolve(h, kernel), -jnp.inf)
    return scores.reshape(len(h), -1, BLOCK, kernel.shape[2])


def _largest(values: Shaped[Array, "rows 8 kernels"]) -> Shaped[Array, "rows kernels"]:
    """Written as a reduction, it would be merged with the one before into a slow one."""
    return functools.reduce(jnp.maximum, jnp.unstack(values, axis=1))


def best_windows(
    h: Strands, present: Present, kernel: Kernel
) -> Float[Array, "kernels rows width channels"]:
    """In each row, the window on either strand that each kernel scores highest."""
    scores, width = _scores(*jax.lax.stop_gradient((h, present, kernel))), len(kernel)
    padded = _padded(h, width)
    rows, strands, length, channels = padded.shape
    start = np.arange(strands)[:, None] * length + np.arange(h.shape[2])
    # Plain maxima are several times quicker than an argmax.
    top = scores.max(axis=1)
    best = jnp.where(scores == top[:, None], start.reshape(-1, BLOCK, 1), 0).max(axis=1)
    best = _largest(jnp.where(top == _largest(top)[:, None], best, 0))
    first_cell = (best.T + np.arange(rows) * strands * length) * channels
    windows = jax.lax.gather(
        padded.ravel(),
        first_cell[..., None],
        jax.lax.GatherDimensionNumbers((2,), (), (0,)),
        (width * channels,),
        mode="promise_in_bounds",
    )
    return windows.reshape(-1, rows, width, channels)


def _best_scores(h: Strands, present: Present, kernel: Kernel) -> Pooled:
    return _largest(_scores(h, present, kernel).max(axis=1))


def _best_scores_backward(
    inputs: tuple[Strands, Present, Kernel], error: Pooled
) -> tuple[Strands, None, Kernel]:
    """Only the best window has a gradient, so the backward pass skips all the others."""
    h, present, kernel = inputs

    def rescore(h: Strands, kernel: Kernel) -> Pooled:
        windows = best_windows(h, present, kernel).reshape(*error.T.shape, -1)
        return jnp.einsum("krc,ck->rk", windows, kernel.reshape(-1, len(windows)), precision=EXACT)

    of_h, of_kernel = jax.vjp(rescore, h, kernel)[1](error)
    return of_h, None, of_kernel


best_scores = jax.custom_vjp(_best_scores)
"""Convolution and global max pooling in one."""

best_scores.defvjp(lambda *inputs: (_best_scores(*inputs), inputs), _best_scores_backward)
