"""`DeepBind` for sequences of very different lengths, at the cost of the bases that are there.

Rows are padded to the longest, so one long sequence would make every row as dear as itself.
"""

import dataclasses

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from rnln_jax.core.deepbind import DeepBind, as_scanner
from rnln_jax.core.networks import EXACT, Inputs
from rnln_jax.core.scanning import Kernel, Pooled, best_windows

_STRETCH = 512
_STRETCH_COST = 2 * _STRETCH
"""In bases of a whole batch, since the products of a single stretch are less efficient."""

Windows = Float[Array, "kernels rows width 4"]
_Search = tuple[Array, Array, Array, Windows]
"""Whether a stretch is left, where it starts, and each kernel's best score and window so far."""


def _rescore(windows: Windows, kernel: Kernel) -> Pooled:
    return jnp.einsum("krwc,wck->rk", windows, kernel, precision=EXACT)


class UnevenDeepBind(DeepBind):
    """The same function of the same variables as a `DeepBind` of one globally pooled layer.

    Rows of up to ``usual`` bases are scanned together. A longer row is searched stretch by stretch
    for each kernel's best window. Only that window has a gradient, so the search needs none.
    """

    usual: int = 0

    @nn.nowrap
    def _search(self, x: Inputs, row: Int[Array, ""], kernel: Kernel) -> Windows:
        margin = self.width // 2  # a window centred nearer to a cut belongs to the next stretch

        def base(position: Array) -> Array:
            return x.at[row, self.features + position].get(mode="fill", fill_value=0)

        def scan(state: _Search) -> _Search:
            _, start, top, best = state
            position = jnp.arange(_STRETCH)
            codes, more = base(start + position), base(start + _STRETCH) > 0
            h, _ = self.strands(jnp.pad(codes, (self.features, 0))[None])
            cuts = margin * jnp.stack([start > 0, more])[:, None]  # swapped on the other strand
            own = (position >= cuts) & (position < (codes > 0).sum() - cuts[::-1])
            windows = best_windows(h, own[None, : h.shape[1], :, None], kernel)
            score = _rescore(windows, kernel)[0]
            best = jnp.where((score > top)[:, None, None, None], windows, best)
            return more, start + _STRETCH - 2 * margin, jnp.maximum(score, top), best

        empty = jnp.zeros((kernel.shape[2], 1, self.width, 4), kernel.dtype)
        state = jnp.array(True), jnp.array(0), jnp.full_like(kernel[0, 0], -jnp.inf), empty
        return jax.lax.while_loop(lambda state: state[0], scan, state)[3]

    @nn.nowrap
    def pooled(self, x: Inputs) -> Pooled:
        end = self.features + self.usual
        of_short, is_long = super().pooled(x[:, :end]), x[:, end] > 0
        kernel, bias = as_scanner(**self.get_variable("params", "input"))
        x, fixed = jax.lax.stop_gradient((x, kernel))
        rows = jnp.argsort(~is_long)

        def add(index: Array, windows: Windows) -> Windows:
            return windows.at[:, rows[index]].set(self._search(x, rows[index], fixed)[:, 0])

        empty = jnp.zeros((len(bias), len(x), self.width, 4), kernel.dtype)
        windows = jax.lax.fori_loop(0, is_long.sum(), add, empty)
        return jnp.where(is_long[:, None], nn.relu(_rescore(windows, kernel) + bias), of_short)


def quickest_form(network: nn.Module, x: np.ndarray) -> nn.Module:
    """``network``, or the `UnevenDeepBind` that does its work on ``x`` in under half the time."""
    if type(network) is not DeepBind or network.window or len(network.kernels) > 1:
        return network
    codes = x[:, network.features :]
    longest = codes.shape[1]
    if longest <= _STRETCH or 2 * network.width > _STRETCH:
        return network
    reach = (codes[:, ::_STRETCH] > 0).sum(axis=1)
    costs = {
        usual: usual + _STRETCH_COST * reach[codes[:, usual] > 0].sum() / len(x)
        for usual in (1 << power for power in range(5, (longest - 1).bit_length()))
    }
    usual = min(costs, key=costs.__getitem__)
    if 2 * costs[usual] > longest:
        return network
    same = {field.name: getattr(network, field.name) for field in dataclasses.fields(network)}
    return UnevenDeepBind(**same, usual=usual)


def compact(network: nn.Module, x: np.ndarray) -> np.ndarray:
    """Each step copies its rows, padding and all, and bases alone need only a byte each."""
    return x.astype(np.uint8) if isinstance(network, UnevenDeepBind) and not network.features else x
