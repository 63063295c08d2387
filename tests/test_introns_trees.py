"""Parsimony and likelihoods, against the enumeration of every history."""

import itertools

import jax
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import linalg, special, stats

from rnln_jax.introns import gain_loss, pruning, rate_fit
from rnln_jax.introns.gain_loss import Rates, Sites, log_likelihoods, log_likelihoods_and_scores
from rnln_jax.introns.parsimony import lca_age, sankoff_cost
from rnln_jax.introns.patterns import MISSING, PRESENT, distinct_patterns
from rnln_jax.introns.rate_fit import fit_rates
from rnln_jax.introns.trees import parse_tree


def random_tree(rng, species, ancestors):
    """A dated tree with polytomies, unless there are species − 1 ancestors."""
    joined = 2 + rng.multinomial(species - 1 - ancestors, np.full(ancestors, 1 / ancestors))
    roots, age = [(f"s{index}", 0.0) for index in range(species)], 0.0
    for count in joined:
        age += rng.uniform(20, 200)
        roots = [roots[index] for index in rng.permutation(len(roots))]
        children = ",".join(f"{text}:{age - own}" for text, own in roots[:count])
        roots = [(f"({children})", age), *roots[count:]]
    return parse_tree(roots[0][0] + ";")


def random_rates(rng, tree):
    gain, loss = rng.normal([[-1.5], [0]], 0.7, (2, len(tree.parents))) - np.log(tree.ages[-1])
    return Rates(gain, loss, *rng.normal(0, 0.7, 3))


def small_case(seed):
    """Trees of one size share their compiled code."""
    rng = np.random.default_rng(seed)
    tree = random_tree(rng, species=6, ancestors=4)
    return tree, random_rates(rng, tree), rng.integers(3, size=(40, 6), dtype=np.int8)


def with_intron(patterns):
    return patterns[(patterns == PRESENT).any(axis=1)]


def histories(tree):
    return np.array(list(itertools.product((0, 1), repeat=len(tree.names))))


def fits(tree, patterns):
    """Whether each history ends in each pattern."""
    ends = histories(tree)[:, tree.tips]
    return ((patterns[:, None] == ends) | (patterns[:, None] == MISSING)).all(axis=2)


def chances(tree, rates):
    """The probability of each history, from matrix exponentials and numerical integrals."""
    states, shape = histories(tree), np.exp(rates.log_shape)
    gamma = stats.gamma(shape, scale=1 / shape)
    quarters = itertools.pairwise(gamma.ppf(np.linspace(0, 1, 5)))
    speeds = [gamma.expect(lb=low, ub=high, conditional=True) for low, high in quarters]
    no_gain, root = special.expit([rates.no_gain_logit, rates.root_logit])
    total = 0
    for speed, (can_gain, share) in itertools.product(speeds, enumerate([no_gain, 1 - no_gain])):
        chance = share / 4 * np.where(states[:, -1], root, 1 - root)
        for node, parent in enumerate(tree.parents):
            gain, loss = can_gain * np.exp(rates.log_gain[node]), np.exp(rates.log_loss[node])
            generator = np.array([[-gain, gain], [loss, -loss]])
            matrix = linalg.expm(generator * speed * tree.lengths[node]).clip(0)
            chance = chance * matrix[states[:, parent], states[:, node]]
        total += chance
    return total


@pytest.mark.parametrize("seed", range(12))
def test_parsimony_equals_enumeration(seed):
    rng = np.random.default_rng(seed)
    species = rng.integers(2, 8)
    tree = random_tree(rng, species, rng.integers(1, species))
    patterns = rng.integers(3, size=(60, species), dtype=np.int8)
    states, possible = histories(tree), fits(tree, patterns)
    change = states[:, :-1] - states[:, tree.parents]
    gains, losses = (change == 1).sum(axis=1), (change == -1).sum(axis=1)
    for gain, loss in (3, 1), (1, 3):
        cheapest = np.where(possible, gain * gains + loss * losses, np.inf).min(axis=1)
        assert_array_equal(sankoff_cost(tree, patterns, gain, loss), cheapest)

    # Dollo: the youngest origin among the histories that have at most one.
    dollo = possible & (gains + states[:, -1] <= 1)
    origin = np.where(dollo, (states * tree.ages).max(axis=1), np.inf).min(axis=1)
    assert_array_equal(lca_age(tree, patterns), origin)


@pytest.mark.parametrize("seed", range(6))
def test_likelihoods_equal_enumeration(seed):
    tree, rates, patterns = small_case(seed)
    patterns, chance = with_intron(patterns), chances(tree, rates)
    unseen = fits(tree, np.where(patterns == PRESENT, 0, patterns)) @ chance
    expected = np.log(fits(tree, patterns) @ chance / (1 - unseen))
    assert_allclose(log_likelihoods(tree, rates, Sites.of(patterns)), expected, atol=1e-6)


@pytest.mark.parametrize("seed", range(3))
def test_scores_are_the_gradient(seed):
    tree, rates, patterns = small_case(seed)
    sites, vector = Sites.of(with_intron(patterns)), np.hstack(rates)

    def at(vector):
        return log_likelihoods(tree, Rates(*np.split(vector[:-3], 2), *vector[-3:]), sites)

    steps = 1e-5 * np.eye(len(vector))
    expected = np.transpose([at(vector + step) - at(vector - step) for step in steps]) / 2e-5
    assert_allclose(log_likelihoods_and_scores(tree, rates, sites)[1], expected, atol=1e-5)


def planted_case():
    """Every observable pattern of six species, and its chance under known rates."""
    rng = np.random.default_rng(3)
    tree = parse_tree("((a:100,b:100,c:100):100,((d:80,e:80):70,f:150):50);")
    rates = random_rates(rng, tree)._replace(root_logit=-0.5, no_gain_logit=0.0, log_shape=0.5)
    patterns = with_intron(np.array(list(itertools.product((0, 1), repeat=6)), np.int8))
    chance = fits(tree, patterns) @ chances(tree, rates)
    return tree, rates, patterns, chance / chance.sum()


def test_the_fit_recovers_planted_rates():
    tree, planted, patterns, chance = planted_case()
    counts = np.random.default_rng(0).multinomial(5_000_000, chance)  # gains are rare
    found = fit_rates(tree, patterns, counts)
    fitted = log_likelihoods(tree, found, Sites.of(patterns))
    assert chance @ (np.log(chance) - fitted) < 1e-3
    # The branches at the root can be told only together, so the tips' are compared.
    tips = tree.tips
    assert_allclose(found.log_loss[tips], planted.log_loss[tips], atol=0.1)
    assert_allclose(found.log_gain[tips], planted.log_gain[tips], atol=0.25)
    assert_allclose(found[2:], planted[2:], atol=0.25)


def test_the_likelihoods_need_no_dates():
    dated, _, patterns, chance = planted_case()
    counts = np.random.default_rng(0).multinomial(100_000, chance)
    with_dates, without = (
        log_likelihoods(tree, fit_rates(tree, patterns, counts), Sites.of(patterns))
        for tree in (dated, parse_tree("((a,b,c),((d,e),f));"))
    )
    assert chance @ abs(with_dates - without) < 0.03


@pytest.mark.parametrize("part", [0, 1], ids=["likelihood", "gradient"])
def test_the_fit_stops_at_a_nan(monkeypatch, part):
    def faulty(*arguments):
        results = pruning.prune(*arguments)
        results[part][0] = np.nan
        return results

    tree, _, patterns = small_case(0)
    monkeypatch.setattr(gain_loss, "prune", faulty)
    with pytest.raises(FloatingPointError):
        fit_rates(tree, with_intron(patterns), np.ones(len(with_intron(patterns)), int))


def test_pruning_asks_for_the_cpu_whatever_device_it_is_dealt(monkeypatch):
    up, devices = pruning._up, []

    def watched(*arguments):
        devices.append(jax.config.jax_default_device)
        return up(*arguments)

    monkeypatch.setattr(pruning, "_up", watched)
    monkeypatch.setattr(pruning, "map_chunks", lambda run, patterns, size: run(patterns))
    tree, rates, patterns = small_case(0)
    with jax.default_device("tpu"):
        pruning.prune(tree, gain_loss.transition_matrices(tree, rates), patterns)
    assert [device.platform for device in devices] == ["cpu"]


def test_a_long_table_is_fitted_on_a_sample(monkeypatch):
    tree, _, patterns, chance = planted_case()
    rng = np.random.default_rng(0)
    sites = patterns[rng.choice(len(patterns), 20_000, p=chance)]
    distinct, index = distinct_patterns(
        with_intron(np.where(rng.random(sites.shape) < 0.2, MISSING, sites))
    )
    monkeypatch.setattr(rate_fit, "MAX_SITES", len(distinct) - 1)
    first, second = (fit_rates(tree, distinct, np.bincount(index), seed) for seed in (0, 1))
    assert first.root_logit != second.root_logit
    assert chance @ (np.log(chance) - log_likelihoods(tree, first, Sites.of(patterns))) < 0.03


def test_a_deep_ladder_neither_overflows_the_stack_nor_underflows():
    species, newick = 1200, "s0:0"
    for index in range(1, species):
        newick = f"({newick[:-1]}1,s{index}:{index}):1"
    tree = parse_tree(newick + ";")
    patterns = np.array([np.arange(species) % 2, np.ones(species)], np.int8)
    assert_array_equal(sankoff_cost(tree, patterns, 3, 1), [species // 2, 0])
    assert_array_equal(lca_age(tree, patterns), species - 1)

    # With such rates every species is a fair coin, in the half of the sites that can gain.
    fast = np.full(len(tree.parents), 8.0)
    values = log_likelihoods(tree, Rates(fast, fast, 0.0, 0.0, 0.0), Sites.of(patterns))
    assert_allclose(values, -species * np.log(2))
