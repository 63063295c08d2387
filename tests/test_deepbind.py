import jax
import numpy as np
import optax
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from rnln_jax import core
from rnln_jax.core.deepbind import PRESETS, one_hot
from rnln_jax.core.networks import forward_training
from rnln_jax.encoding.sequences import base_codes, clean_sequences

KEY, SGD = jax.random.key(0), optax.sgd(0.1)
MEANINGS = {"A": "A", "C": "C", "G": "G", "T": "T", "R": "AG", "Y": "CT", "S": "CG", "W": "AT"}
MEANINGS |= {"K": "GT", "M": "AC", "B": "CGT", "D": "AGT", "H": "ACT", "V": "ACG", "N": "ACGT"}
RNG = np.random.default_rng(0)
WORDS = ["".join(RNG.choice(list("ACGT" * 5 + "NRB"), size)) for size in (1, 7, 23, 30, 41)]
SMALL = [
    core.DeepBind((3,), length=30),
    core.DeepBind((3,), both_strands=False),
    core.DeepBind((3, 2, 4), width=5, deep_width=4),
    core.DeepBind((3, 2), window=9, length=30),
]

forward = jax.jit(core.forward, static_argnums=0)


def encode(words, length=0):
    return base_codes(pd.Series(words), length).astype(np.float32)


def random_variables(network):
    """Large enough, and with biases, for every unit to take part."""
    shapes = jax.eval_shape(lambda: core.init_variables(network, KEY, encode(WORDS)))
    rng = np.random.default_rng(1)
    drawn = jax.tree.map(lambda s: rng.normal(0.1, 0.4, s.shape).astype(np.float32), shapes)
    drawn["params"]["input"]["bias"] += 2
    return drawn


def reference(network, params, word):
    """One unpadded sequence, a window at a time, in float64."""
    bases = np.array([[(b in MEANINGS[c]) / len(MEANINGS[c]) for b in "ACGT"] for c in word])
    pooled = []
    for h in [bases - 0.25, bases[::-1, ::-1] - 0.25][: 1 + network.both_strands]:
        for name in ["input", "_Convolution_0", "_Convolution_1"][: len(network.kernels)]:
            kernel, bias = (np.array(params[name][part], float) for part in ("kernel", "bias"))
            width = kernel.shape[1]
            if name == "input":
                fade = 1 + ((np.arange(width) - (width - 1) / 2) / 5) ** 4
                kernel = (kernel - kernel.mean(axis=0)) / fade[:, None]
                bias = bias - np.sqrt(np.square(kernel).sum(axis=(0, 1)))
            else:
                kernel, bias = kernel - kernel.mean(axis=2, keepdims=True), bias - bias.mean()
            padded = np.pad(h, ((width // 2, width), (0, 0)))
            scores = [np.einsum("wc,cwk->k", padded[p : p + width], kernel) for p in range(len(h))]
            h = np.maximum(np.array(scores) + bias, 0)
        windows = -(-network.length // network.window) if network.window else 1
        best = np.zeros((windows, h.shape[1]))
        for position, values in enumerate(h):
            window = min(position // (network.window or 1), windows - 1)
            best[window] = np.maximum(best[window], values)
        pooled.append(best.ravel())
    dense, output = params["dense"], params["output"]
    hidden = np.max(pooled, axis=0) @ dense["kernel"] + dense["bias"]
    hidden = np.maximum(hidden - hidden.mean() * bool(network.window), 0)
    return (hidden @ output["kernel"] + output["bias"])[0]


@pytest.mark.parametrize("network", SMALL)
def test_scores_match_float64_whatever_the_padding(network):
    variables = random_variables(network)
    expected = [reference(network, variables["params"], word) for word in WORDS]
    assert len(set(expected)) >= 4
    for length in (0, 77):
        scores = forward(network, variables, encode(WORDS, length))
        assert_allclose(scores, expected, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("network", [SMALL[0], SMALL[2]])
def test_the_gradient_through_the_best_windows_matches_finite_differences(network):
    variables = random_variables(network)
    total = jax.jit(jax.grad(lambda v: core.forward(network, v, encode(WORDS)).sum()))
    gradient = total(variables)["params"]
    rng = np.random.default_rng(2)
    step = jax.tree.map(lambda leaf: 1e-7 * rng.standard_normal(leaf.shape), gradient)
    before, after = (
        sum(reference(network, params, word) for word in WORDS)
        for params in (variables["params"], jax.tree.map(np.add, variables["params"], step))
    )
    predicted = sum(jax.tree.leaves(jax.tree.map(np.vdot, gradient, step)))
    assert after - before == pytest.approx(predicted, rel=1e-3)


@pytest.mark.parametrize("network", SMALL)
def test_both_strands_score_alike_unless_turned_off(network):
    other = [word[::-1].translate(str.maketrans("ACGTRB", "TGCAYV")) for word in WORDS]
    scores = [forward(network, random_variables(network), encode(w)) for w in (WORDS, other)]
    assert np.allclose(*scores, atol=1e-5) == network.both_strands


@given(
    st.text("".join(MEANINGS) + "Uacgtunry \t", min_size=4).filter(lambda w: len(w.split()) == 1)
)
def test_every_letter_has_its_bases(word):
    letters = word.strip().upper().replace("U", "T")
    if letters not in ("NA", "NAN"):
        codes = base_codes(clean_sequences(pd.Series([word])), 60)[0, : len(letters)]
        shares = [[(b in MEANINGS[c]) / len(MEANINGS[c]) for b in "ACGT"] for c in letters]
        padded = np.resize(codes, 64).astype(int)  # one shape, so that it compiles once
        assert_allclose(one_hot(padded)[: len(codes)] + 0.25, shares, atol=1e-6)


def test_the_presets_have_the_published_shapes():
    def shapes(name):
        network = core.DeepBind(**PRESETS[name], length=101)
        params = jax.eval_shape(lambda: core.init_variables(network, KEY, np.ones((1, 101))))
        return sorted(layer["kernel"].shape for layer in params["params"].values())

    assert shapes("1layer") == [(4, 24, 16), (16, 32), (32, 1)]
    assert shapes("1layer_128motif")[0] == (4, 24, 128)
    assert (12 * 16, 32) in shapes("1layer_local_win9")
    assert [shape[2] for shape in shapes("3layer") if len(shape) == 3] == [16, 32, 64]
    assert len({tuple(shapes(name)) for name in PRESETS}) == 10


def test_dropout_is_off_in_prediction_and_independent_across_models():
    network, x = SMALL[0], encode(WORDS)
    variables = random_variables(network)
    plain = forward(network, variables, x)
    assert_array_equal(forward(network.clone(dropout=0), variables, x), plain)
    assert (forward_training(network, variables, x, KEY)[0] != plain).any()

    # The same start and the same rows, so only dropout can tell the models apart.
    start = jax.tree.map(lambda leaf: np.stack([leaf] * 2), variables)
    schedule = core.Schedule(1, sample=None)
    for net, alike in ((network, False), (network.clone(dropout=0), True)):
        for models in (core.grid([0.5], restarts=2), core.grid([0.5, 0.5000001])):
            z = np.arange(5) < 2
            trained = core.sweep(net, SGD, x, z, models, schedule, start=start)
            first, second = trained.variables["params"]["output"]["kernel"]
            assert np.allclose(first, second, atol=1e-5) == alike
