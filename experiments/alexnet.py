"""Bring your own network: a narrow AlexNet learns from positive and unlabeled digits.

The even digits are the positives, and a random few of them are known.
"""

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from absl import app, flags, logging
from jaxtyping import Array, Float
from sklearn.datasets import load_digits

from rnln_jax import RNLNClassifier
from rnln_jax.data.simulated import reveal
from rnln_jax.estimation.explain.metrics import auc

REVEALED = flags.DEFINE_float("revealed", 0.3, "The share of the even digits that are known.")
ROUNDS = flags.DEFINE_integer("rounds", None, "EM steps. The default is that of a fit.")

Images = Float[Array, "rows height width channels"]


def response_normalisation(h: Images) -> Images:
    """Divide by the activity of five neighbouring channels, a form of lateral inhibition."""
    squares = jnp.pad(h**2, ((0, 0), (0, 0), (0, 0), (2, 2)))
    nearby = sum(squares[..., start : start + h.shape[-1]] for start in range(5))
    root = jax.lax.rsqrt(2 + 1e-4 * nearby)
    return h * root * jnp.sqrt(root)  # the power −¾


class AlexNet(nn.Module):
    """Krizhevsky, Sutskever and Hinton's network (2012), with one logit for its 1,000 classes.

    Attributes:
        narrowing: Divides the width of every layer.
        field, stride: Of the first convolution. The defaults suit 227 × 227 images.
    """

    narrowing: int = 1
    field: int = 11
    stride: int = 4

    @nn.compact
    def __call__(self, x: Images, train: bool) -> Float[Array, "rows 1"]:
        def convolve(h: Images, maps: int, field: int, stride: int = 1) -> Images:
            layer = nn.Conv(
                maps // self.narrowing,
                (field, field),
                stride,
                padding="VALID" if stride > 1 else "SAME",
                kernel_init=nn.initializers.he_normal(),
            )
            return nn.relu(layer(h))

        def pool(h: Images) -> Images:
            """Overlapping windows. An even side gets an edge of padding, so no pixel is lost."""
            return nn.max_pool(h, (3, 3), (2, 2), [(0, 1 - side % 2) for side in h.shape[1:3]])

        h = pool(response_normalisation(convolve(x, 96, self.field, self.stride)))
        h = pool(response_normalisation(convolve(h, 256, 5)))
        h = pool(convolve(convolve(convolve(h, 384, 3), 384, 3), 256, 3))
        h = h.reshape(len(h), -1)
        for _ in range(2):
            h = nn.relu(nn.Dense(4096 // self.narrowing)(h))
            h = nn.Dropout(0.5, deterministic=not train)(h)
        return nn.Dense(1)(h)


def main(_: list[str]) -> None:
    logging.set_verbosity(logging.WARNING)
    digits = load_digits()
    images, even = digits.images[..., None] / 16, digits.target % 2 == 0
    known = reveal(even, REVEALED.value, np.random.default_rng(0))
    network = AlexNet(narrowing=24, field=3, stride=1)
    model = RNLNClassifier(network=network, rounds=ROUNDS.value, random_state=0).fit(images, known)
    low, high = model.prior_interval_
    print(f"{known.sum()} of {len(known)} images are known. Verdict: {model.verdict_}")
    print(f"Prior: {model.prior_:.3f} ({low:.3f} to {high:.3f}); truly {even.mean():.3f}")
    print(f"AUC on the unlabeled images: {auc(model.posterior_[~known], even[~known]):.3f}")


if __name__ == "__main__":
    app.run(main)
