"""A model of intron gain and loss along a tree, after EREM.

On each branch a site follows a two-state Markov chain with that branch's rates. Sites fall
into eight classes: four speeds from a gamma distribution, each with and without gains.
"""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float
from scipy import special

from rnln_jax.introns.patterns import ABSENT, MISSING, Patterns, distinct_patterns
from rnln_jax.introns.pruning import Slopes, Transitions, prune
from rnln_jax.introns.trees import Tree

_SPEEDS = 4


class Rates(NamedTuple):
    """The model's parameters, on scales that have no bounds.

    Attributes:
        log_gain, log_loss: For each branch, per unit of the tree's time.
        root_logit: Of the chance that the root has the intron.
        no_gain_logit: Of the share of sites that never gain one.
        log_shape: Of the gamma distribution of the sites' speeds, whose mean is 1.
    """

    log_gain: Float[np.ndarray, " branches"]
    log_loss: Float[np.ndarray, " branches"]
    root_logit: float
    no_gain_logit: float
    log_shape: float


def _speeds(shape: float) -> Float[np.ndarray, " speeds"]:
    """The means of the gamma distribution's equally likely parts."""
    cuts = special.gammaincinv(shape, np.linspace(0, 1, _SPEEDS + 1))
    return _SPEEDS * np.diff(special.gammainc(shape + 1, cuts))


def transition_matrices(tree: Tree, rates: Rates) -> Transitions:
    """What the rates mean for each branch and class of site."""
    gain = np.outer(np.exp(rates.log_gain), np.repeat([1, 0], _SPEEDS))
    loss = np.exp(rates.log_loss)[:, None]
    # Species with no time between them may still differ, and that must not be impossible.
    lengths = np.maximum(tree.lengths, 1e-6 * tree.ages[-1])
    events = (gain + loss) * np.outer(lengths, np.tile(_speeds(np.exp(rates.log_shape)), 2))
    # Each event draws the state afresh, in proportion to the two rates.
    kept, redrawn = np.exp(-events), -np.expm1(-events) / (gain + loss)
    gained, lost = redrawn * gain, redrawn * loss
    branches = np.moveaxis(np.array([[kept + lost, gained], [lost, kept + gained]]), 2, 0)

    states, kinds = special.expit(np.outer([rates.root_logit, rates.no_gain_logit], [-1, 1]))
    root = np.outer(states, np.repeat(kinds / _SPEEDS, _SPEEDS))
    return np.concatenate([branches, [[root, np.zeros_like(root)]]])


def _slopes(tree: Tree, rates: Rates, step: float = 1e-5) -> Slopes:
    """Each node has two parameters of its own and shares the shape, so three directions do."""
    directions = [("log_gain", "root_logit"), ("log_loss", "no_gain_logit"), ("log_shape",)]

    def moved(names: tuple[str, ...], by: float) -> Transitions:
        changed = {name: getattr(rates, name) + by for name in names}
        return transition_matrices(tree, rates._replace(**changed))

    return np.stack([moved(way, step) - moved(way, -step) for way in directions], 1) / (2 * step)


class Sites(NamedTuple):
    """Patterns that have an intron, and the patterns by which they would have gone unseen.

    Attributes:
        unseen: The distinct patterns that result when every intron is taken out.
        unseen_index: Which of those belongs to each pattern.
    """

    patterns: Patterns
    unseen: Patterns
    unseen_index: np.ndarray

    @classmethod
    def of(cls, patterns: Patterns) -> "Sites":
        return cls(patterns, *distinct_patterns(np.where(patterns == MISSING, patterns, ABSENT)))


def _finite(values: np.ndarray) -> np.ndarray:
    """A fit would take NaN for a step that failed, and end on its first guess."""
    if not np.isfinite(values).all():
        raise FloatingPointError("The model of gain and loss gave a number that is not finite.")
    return values


def _given_seen(
    sites: Sites, log_seen: Float[np.ndarray, " sites"], log_unseen: Float[np.ndarray, " unseen"]
) -> Float[np.ndarray, " sites"]:
    return _finite(log_seen - np.log(-np.expm1(log_unseen))[sites.unseen_index])


def log_likelihoods(tree: Tree, rates: Rates, sites: Sites) -> Float[np.ndarray, " sites"]:
    """log P(pattern | some species that is not missing has the intron).

    A site with no intron never gets into a table, hence the condition.
    """
    transitions = transition_matrices(tree, rates)
    seen, unseen = (prune(tree, transitions, part)[0] for part in (sites.patterns, sites.unseen))
    return _given_seen(sites, seen, unseen)


def log_likelihoods_and_scores(
    tree: Tree, rates: Rates, sites: Sites
) -> tuple[Float[np.ndarray, " sites"], Float[np.ndarray, "sites parameters"]]:
    """`log_likelihoods`, and each one's gradient in the order of ``np.hstack(rates)``."""
    transitions, slopes = transition_matrices(tree, rates), _slopes(tree, rates)
    seen, scores = prune(tree, transitions, sites.patterns, slopes)
    unseen, unseen_scores = prune(tree, transitions, sites.unseen, slopes)
    unseen_scores *= (np.exp(unseen) / -np.expm1(unseen))[:, None, None]
    scores += unseen_scores[sites.unseen_index]
    branches, root, shape = scores[:, :-1], scores[:, -1, :2], scores[..., 2].sum(axis=1)
    gradients = np.column_stack([branches[..., 0], branches[..., 1], root, shape])
    return _given_seen(sites, seen, unseen), _finite(gradients)
