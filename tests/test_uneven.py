import jax
import numpy as np
import pytest
from numpy.testing import assert_allclose

from rnln_jax.core import DeepBind, forward, uneven
from rnln_jax.core.networks import init_variables


def rows_of(lengths, features=0):
    rng = np.random.default_rng(0)
    codes = rng.choice([1, 2, 4, 8, 15], (len(lengths), max(lengths)))
    codes *= np.arange(max(lengths)) < np.array(lengths)[:, None]
    return np.hstack([rng.standard_normal((len(lengths), features)), codes]).astype("f4")


@pytest.mark.parametrize(("both_strands", "width", "features"), [(True, 8, 0), (False, 5, 2)])
def test_stretches_give_the_scores_and_gradients_of_whole_rows(
    monkeypatch, both_strands, width, features
):
    monkeypatch.setattr(uneven, "_STRETCH", 16)  # so that many best windows lie at a cut
    same = {"width": width, "both_strands": both_strands, "features": features}
    x, plain = rows_of(range(1, 70), features), DeepBind(**same)
    shapes = jax.eval_shape(lambda: init_variables(plain, jax.random.key(0), x))
    rng = np.random.default_rng(1)
    variables = jax.tree.map(lambda leaf: rng.standard_normal(leaf.shape, "f4"), shapes)
    variables["params"]["input"]["bias"] += 5  # or most kernels would be off

    def outcome(network):
        logits, pull = jax.vjp(lambda v: forward(network, v, uneven.compact(network, x)), variables)
        return logits, pull(np.linspace(-1, 1, len(x), dtype="f4"))

    both = jax.jit(lambda: (outcome(plain), outcome(uneven.UnevenDeepBind(**same, usual=8))))()
    jax.tree.map(lambda a, b: assert_allclose(a, b, atol=1e-5 * np.abs(a).max()), *both)


def test_only_very_uneven_rows_are_searched_in_stretches():
    one_long = rows_of([50] * 600 + [10_000])
    assert uneven.quickest_form(DeepBind((64,)), one_long) == uneven.UnevenDeepBind((64,), usual=64)
    for network, x in (
        (DeepBind(), rows_of([900, 1000, 1100])),
        (DeepBind((16, 32)), one_long),
        (DeepBind(window=3), one_long),
    ):
        assert uneven.quickest_form(network, x) is network
