"""The label-rate curve: a second, small restricted channel along the ranking.

A row at position u of the ranking is known with chance θ₁₁ · g(u), where, with σ the logistic
function, d = u − middle and w = slope · d,

    g(u) = (1 − tail) · σ(w · (1 + bend · S(w))) + tail · σ(tail_slope · (d + tail_lead))

and S(w) = ½ + w / (2√(4 + w²)) rises from 0 to 1. The first term is most positives, and
``bend`` lets it near 1 more slowly than it left 0. The second is the positives that look like
negatives. θ₁₁ can differ for each row.
"""

from collections.abc import Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax.typing import ArrayLike
from jaxtyping import Array


class Shape(NamedTuple):
    """The parameters of g."""

    slope: Array
    middle: Array
    bend: Array
    tail: Array
    tail_slope: Array
    tail_lead: Array


class Usual(NamedTuple):
    """What is expected of a parameter, on its unbounded scale.

    ``trend`` is how far its mean moves with the slope's standard score: where the classes
    part sharply, few positives look like negatives.
    """

    mean: float
    spread: float
    trend: float = 0.0

    def at(self, score: ArrayLike, slope_score: ArrayLike = 0.0) -> Array:
        return jnp.asarray(self.mean + self.spread * score + self.trend * slope_score)


# Fitted to tasks with known truth, as docs/accuracy.md describes.
LOG_SLOPE = Usual(0.75, 0.8)
MIDDLE = Usual(0.3, 1.2)
LOG_STRETCH = Usual(0.15, 0.25, -0.08)
LOGIT_TAIL = Usual(-0.7, 0.85, -1.25)
LOGIT_TAIL_SLOPE = Usual(-0.45, 0.75, 0.3)
TAIL_LEAD = Usual(0.6, 0.4)

SHAPE_PARAMETERS = len(Shape._fields)
_LEAST_CHANCE = 1e-6
_STEEPEST_TAIL = 4.0
"""A steeper tail would be a second step, which is better read as a less known kind of positive."""


def shape_of(points: Sequence[ArrayLike] | Array) -> Shape:
    """The shape that the first `SHAPE_PARAMETERS` standard scores stand for.

    Before any label is seen, each is an independent N(0, 1).
    """
    slope, middle, stretch, tail, tail_slope, lead = points[:SHAPE_PARAMETERS]
    return Shape(
        slope=jnp.exp(LOG_SLOPE.at(slope)),
        middle=MIDDLE.at(middle),
        bend=jnp.exp(-LOG_STRETCH.at(stretch, slope)) - 1,
        tail=jax.nn.sigmoid(LOGIT_TAIL.at(tail, slope)) / 2,
        tail_slope=_STEEPEST_TAIL * jax.nn.sigmoid(LOGIT_TAIL_SLOPE.at(tail_slope, slope)),
        tail_lead=TAIL_LEAD.at(lead, slope),
    )


def positive_chance(shape: Shape, position: ArrayLike) -> Array:
    """g(u), kept just inside 0 and 1 so that its logarithms are finite."""
    distance = position - shape.middle
    w = shape.slope * distance
    most = jax.nn.sigmoid(w * (1 + shape.bend * (1 + w * jax.lax.rsqrt(4 + w * w)) / 2))
    rest = jax.nn.sigmoid(shape.tail_slope * (distance + shape.tail_lead))
    return _LEAST_CHANCE + (1 - 2 * _LEAST_CHANCE) * (most + shape.tail * (rest - most))


def label_rate(shape: Shape, position: ArrayLike, theta11: ArrayLike) -> Array:
    """P(known) for rows at these positions, each with its own θ₁₁."""
    return positive_chance(shape, position) * theta11
