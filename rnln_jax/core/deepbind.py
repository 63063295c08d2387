"""DeepBind's convolutional network, and the variants that Zeng et al. (2016) compared.

A row of its input is the other features, if any, and then one code for each base. A code
is the set of bases that the letter allows, as bits (A=1, C=2, G=4, T=8). 0 is padding.
"""

from collections.abc import Sequence
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from rnln_jax.core.networks import EXACT, Inputs
from rnln_jax.core.scanning import BLOCK, Kernel, Present, Strands, best_scores, convolve

PRESETS: dict[str, dict[str, Any]] = {
    "1layer": {},
    "1layer_1motif": {"kernels": (1,)},
    "1layer_64motif": {"kernels": (64,)},
    "1layer_128motif": {"kernels": (128,)},
    "1layer_local_win9": {"window": 9},
    "1layer_local_win3": {"window": 3},
    "2layer": {"kernels": (16, 32)},
    "3layer": {"kernels": (16, 32, 64)},
    "2layer_local_win3": {"kernels": (16, 32), "window": 3},
    "3layer_local_win3": {"kernels": (16, 32, 64), "window": 3},
}
"""Table 1 of Zeng et al., as arguments of `DeepBind`."""


def one_hot(codes: Int[Array, "*bases"]) -> Float[Array, "*bases 4"]:
    """The share of A, C, G and T in each code, less a quarter. So N and padding are all 0."""
    bits = (codes[..., None] >> jnp.arange(4, dtype="int32")) & 1
    count = jax.lax.population_count(codes)[..., None]
    return jnp.where(count > 0, bits / jnp.maximum(count, 1) - 0.25, 0)


def _reverse_complement(codes: Int[Array, "rows positions"]) -> Int[Array, "rows positions"]:
    """Each sequence's other strand, with the padding still at the end."""
    last = (codes > 0).sum(axis=1, keepdims=True) - 1
    mirrored = jnp.take_along_axis(codes, (last - jnp.arange(codes.shape[1])) % codes.shape[1], 1)
    return sum(((mirrored >> bit) & 1) << (3 - bit) for bit in range(4))  # type: ignore[return-value]


def as_scanner(
    kernel: Float[Array, "4 width kernels"], bias: Float[Array, " kernels"]
) -> tuple[Kernel, Float[Array, " kernels"]]:
    """The first layer's weights and biases, from its parameters.

    Any kernel can still be reached, but two things change what training finds first.
    Weights fade toward the edges, so a motif grows from the middle and its flanks do not
    memorise noise. And the threshold is counted from two standard deviations of the score
    of random DNA, which the best of many windows passes by chance.
    """
    offset = (np.arange(kernel.shape[1]) - (kernel.shape[1] - 1) / 2) / 5
    fading = (1 + offset**4).astype(kernel.dtype)
    kernel = (kernel - kernel.mean(axis=0)).swapaxes(0, 1) / fading[:, None, None]
    return kernel, bias - jnp.sqrt(jnp.square(kernel).sum(axis=(0, 1)) + 1e-8)


def _balanced(values: Float[Array, "*lead units"]) -> Float[Array, "*lead units"]:
    """Centred over the units. With many positive inputs, a few steps could switch them all off."""
    return values - values.mean(axis=-1, keepdims=True) if values.shape[-1] > 1 else values


class _Convolution(nn.Module):
    """A convolution and ReLU. ``pooled`` keeps only each kernel's maximum over the row."""

    width: int
    count: int
    on_bases: bool

    @nn.compact
    def __call__(self, h: Strands, present: Present, pooled: bool) -> Array:
        start = nn.initializers.normal((self.width * h.shape[3]) ** -0.5)
        kernel = self.param("kernel", start, (h.shape[3], self.width, self.count), h.dtype)
        bias = self.param("bias", nn.initializers.zeros, (self.count,), h.dtype)
        if self.on_bases:
            kernel, bias = as_scanner(kernel, bias)
            # The four channels add up to 0, so three can do their work.
            h, kernel = h[..., :3], kernel[:, :3] - kernel[:, 3:]
        else:
            kernel, bias = _balanced(kernel.swapaxes(0, 1)), _balanced(bias)
        if pooled:
            return nn.relu(best_scores(h, present, kernel) + bias)
        return jnp.where(present, nn.relu(convolve(h, kernel) + bias), 0)


class DeepBind(nn.Module):
    """Convolutions, ReLU, max pooling, a dense layer and dropout, from DNA to logits.

    Attributes:
        kernels: How many each convolutional layer has.
        width, deep_width: Their width in the first layer, and in later ones.
        window: Pool over this many positions at a time, not over the whole sequence.
        length: For local pooling, the longest sequence. Anything beyond joins the last window.
        hidden, dropout: The dense layer's units, and the share dropped in training.
        both_strands: Pool over the reverse complement too, so both strands score alike.
        features: How many inputs come before the bases. They join at the dense layer.
    """

    kernels: Sequence[int] = (16,)
    width: int = 24
    deep_width: int = 9
    window: int | None = None
    length: int = 0
    hidden: int = 32
    dropout: float = 0.25
    both_strands: bool = True
    features: int = 0

    def __post_init__(self) -> None:
        self.kernels = tuple(map(int, self.kernels))  # jit needs the module hashable
        if min(*self.kernels, self.width, self.deep_width, self.hidden) < 1 or not self.kernels:
            raise ValueError("Each layer needs at least one unit, and a width of at least 1.")
        super().__post_init__()

    @nn.nowrap
    def strands(self, x: Inputs) -> tuple[Strands, Present]:
        """The one-hot bases of each strand that is scored, and which positions hold a base."""
        codes = x[:, self.features :].astype(jnp.int32)
        codes = jnp.pad(codes, ((0, 0), (0, -codes.shape[1] % BLOCK)))
        both = [codes, _reverse_complement(codes)] if self.both_strands else [codes]
        return one_hot(jnp.stack(both, axis=1)), codes[:, None, :, None] > 0

    @nn.nowrap
    def _pool_locally(self, h: Strands, window: int) -> Float[Array, "rows pooled"]:
        windows = max(-(-(self.length or h.shape[2]) // window), 1)
        h = jnp.pad(h, ((0, 0), (0, 0), (0, max(windows * window - h.shape[2], 0)), (0, 0)))
        early, late = jnp.split(h, [(windows - 1) * window], axis=2)
        early = early.reshape(*h.shape[:2], windows - 1, window, h.shape[3]).max(axis=(1, 3))
        return jnp.hstack([early.reshape(len(h), -1), late.max(axis=(1, 2))])

    @nn.nowrap
    def pooled(self, x: Inputs) -> Float[Array, "rows pooled"]:
        """What the convolutions hand to the dense layer."""
        h, present = self.strands(x)
        for depth, count in enumerate(self.kernels):
            width, name = (self.deep_width, None) if depth else (self.width, "input")
            pooled = self.window is None and depth == len(self.kernels) - 1
            h = _Convolution(width, count, on_bases=not depth, name=name)(h, present, pooled)
        return h if self.window is None else self._pool_locally(h, self.window)

    @nn.compact
    def __call__(self, x: Inputs, train: bool = False) -> Float[Array, " rows"]:
        h = jnp.hstack([x[:, : self.features], self.pooled(x)])
        h = nn.Dense(self.hidden, precision=EXACT, name="dense")(h)
        h = nn.relu(_balanced(h) if self.window else h)
        h = nn.Dropout(self.dropout, deterministic=not train)(h)
        return nn.Dense(1, precision=EXACT, name="output")(h)[:, 0]
