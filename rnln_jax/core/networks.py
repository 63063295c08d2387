"""Networks for g(x), and the forward pass through any Flax module."""

import inspect
import math
import re
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, PRNGKeyArray, Shaped

Variables = Mapping[str, Any]
"""A Flax module's collections: ``params``, and others such as ``batch_stats``."""

Inputs = Shaped[Array, "rows *features"]

ACTIVATIONS = {"relu": jax.nn.relu, "tanh": jnp.tanh, "sigmoid": jax.nn.sigmoid}

EXACT = jax.lax.Precision.HIGHEST
"""Left alone, float32 products run in TF32 on recent GPUs and bfloat16 on TPUs."""


def _affine(
    layout: str,
    kernel: Float[Array, "units inputs"],
    bias: Float[Array, " units"],
    h: Float[Array, "_ _"],
) -> Float[Array, "units rows"]:
    """``layout`` names the axes of ``h``, so that it never has to be transposed."""
    return jnp.einsum(f"ui,{layout}->ur", kernel, h, precision=EXACT) + bias[:, None]


def _affine_backward(
    layout: str, inputs: tuple[Array, Array, Array], error: Float[Array, "units rows"]
) -> tuple[Array, Array, Array]:
    """The usual gradients, in the forms for which the CPU has quick code.

    The barriers keep the compiler from turning them back into the slow forms.
    """
    kernel, bias, h = inputs
    keep, product = jax.lax.optimization_barrier, partial(jnp.einsum, precision=EXACT)
    if len(kernel) == 1 and layout == "ir":
        of_kernel = product("ir,r->i", h, error[0])[None]
    else:
        of_kernel = product(f"ur,{layout}->ui", error, h)
    of_bias = product("ur,r->u", error, keep(jnp.ones_like(error[0])))
    of_h = product(f"iu,ur->{layout}", keep(kernel.T), error)
    return of_kernel.astype(kernel.dtype), of_bias.astype(bias.dtype), of_h.astype(h.dtype)


_training_affine = jax.custom_vjp(_affine, nondiff_argnums=(0,))
_training_affine.defvjp(lambda *args: (_affine(*args), args[1:]), _affine_backward)


class _Dense(nn.Module):
    """An affine layer to (units, rows) activations.

    With the rows last, the long axis is the contiguous one, so layers of 5 or 8 units
    still fill the processor's vector lanes. The layer named ``input`` takes (rows, inputs).
    """

    units: int
    variance: float = 1.0
    bias_spread: float = 0.0

    @nn.compact
    def __call__(self, h: Float[Array, "_ _"], train: bool) -> Float[Array, "units rows"]:
        def draw(key: PRNGKeyArray, spread: float, *shape: int) -> Array:
            if not spread:
                return jnp.zeros(shape, h.dtype)
            # The same numbers as for the shape itself, which takes a second longer to compile.
            return spread * jax.random.normal(key, (math.prod(shape),), h.dtype).reshape(shape)

        layout = "ri" if self.name == "input" else "ir"
        inputs = h.shape[layout.index("i")]
        kernel = self.param("kernel", draw, (self.variance / inputs) ** 0.5, self.units, inputs)
        bias = self.param("bias", draw, self.bias_spread, self.units)
        return (_training_affine if train else _affine)(layout, kernel, bias, h)


class MLP(nn.Module):
    """A multilayer perceptron from (rows, features) to (rows,) logits.

    The first hidden layer starts with large weights and scattered biases, so that its
    bends lie all over the standardised input space and not only through the origin.

    Attributes:
        widths: Units in each hidden layer. ``()`` is logistic regression.
        activation: ``"relu"``, ``"tanh"`` or ``"sigmoid"``.
        dropout: The share of hidden units dropped in training.
    """

    widths: Sequence[int] = (8, 5)
    activation: str = "relu"
    dropout: float = 0.0

    def __post_init__(self) -> None:
        if self.activation not in ACTIVATIONS:
            raise ValueError(f"activation must be one of {', '.join(ACTIVATIONS)}.")
        if not 0 <= self.dropout < 1:
            raise ValueError("dropout must be at least 0 and below 1.")
        if any(width < 1 for width in self.widths):
            raise ValueError("Each hidden layer needs at least one unit.")
        self.widths = tuple(map(int, self.widths))  # jit needs the module hashable
        super().__post_init__()

    @nn.compact
    def __call__(self, x: Inputs, train: bool = False) -> Float[Array, " rows"]:
        h = x.reshape(len(x), -1)
        for depth, width in enumerate(self.widths):
            layer = _Dense(width) if depth else _Dense(width, 4.0, 1.0, name="input")
            h = ACTIVATIONS[self.activation](layer(h, train))
            h = nn.Dropout(self.dropout, deterministic=not train)(h)
        return _Dense(1, 0.1, name="output" if self.widths else "input")(h, train)[0]


def input_kernel(variables: Variables) -> Float[np.ndarray, "*networks units inputs"]:
    """The weights of the first layer of an `MLP`."""
    return variables["params"]["input"]["kernel"]


def with_input_kernel(
    variables: Variables, kernel: Float[np.ndarray, "*networks units inputs"]
) -> Variables:
    params = variables["params"]
    return {**variables, "params": {**params, "input": {**params["input"], "kernel": kernel}}}


def with_inputs(variables: Variables, inputs: int) -> Variables:
    """Those of `MLP`s whose last inputs are cut off, or that take more and ignore them."""
    kernel = input_kernel(variables)[..., :inputs]
    more = [(0, 0)] * (kernel.ndim - 1) + [(0, inputs - kernel.shape[-1])]
    return with_input_kernel(variables, np.pad(kernel, more))


def after_first_product(variables: Variables) -> Variables:
    """Those of `MLP`s that take the product of a row with their `input_kernel`, not the row."""
    *networks, units, _ = input_kernel(variables).shape
    passing = np.broadcast_to(np.eye(units, dtype="f4"), (*networks, units, units))
    return with_input_kernel(variables, passing)


def _mode(network: nn.Module, train: bool) -> dict[str, Any]:
    """The training switch, under whichever of Flax's usual names the module takes."""
    switches = {"train": train, "training": train, "deterministic": not train}
    accepted = inspect.signature(network.__call__).parameters
    return {name: value for name, value in switches.items() if name in accepted}


def init_variables(network: nn.Module, key: PRNGKeyArray, x: Inputs) -> Variables:
    """Fresh variables for inputs shaped like the rows of ``x``."""
    return network.init(key, x[:1], **_mode(network, train=False))


def forward(network: nn.Module, variables: Variables, x: Inputs) -> Float[Array, " rows"]:
    """Eq. 1, as log-odds: g(x) = P(y=1 | x) is the sigmoid of the result."""
    logits: Any = network.apply(variables, x, **_mode(network, train=False))
    if logits.shape not in {(len(x),), (len(x), 1)}:
        raise ValueError(
            f"A network must give one logit a row, but {len(x)} rows gave shape {logits.shape}."
        )
    return logits.reshape(len(x))


def forward_training(
    network: nn.Module, variables: Variables, x: Inputs, key: PRNGKeyArray
) -> tuple[Float[Array, " rows"], Variables]:
    """`forward` with dropout on. Also returns the updated non-parameter collections."""
    logits, updated = network.apply(
        variables,
        x,
        rngs={"dropout": key},
        mutable=[name for name in variables if name != "params"],
        **_mode(network, train=True),
    )
    return logits.reshape(len(x)), updated


def named_network(name: str) -> MLP:
    """The MLP for a name such as ``logistic``, ``8-5`` or ``64-32-tanh-dropout0.2``."""
    pattern = rf"(logistic|\d+(?:-\d+)*)(?:-({'|'.join(ACTIVATIONS)}))?(?:-dropout(0?\.\d+))?"
    match = re.fullmatch(pattern, name.lower())
    if not match:
        raise ValueError(
            f"There is no network {name!r}. Use logistic, or hidden widths with an optional "
            "activation (relu, tanh, sigmoid) and dropout, as in 8-5 or 64-32-tanh-dropout0.2."
        )
    widths, activation, dropout = match.groups()
    return MLP(
        tuple(map(int, re.findall(r"\d+", widths))), activation or "relu", float(dropout or 0)
    )
