"""Traces that are kept between runs."""

import jax
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from rnln_jax.estimation.rank.plans import adam
from rnln_jax.scheduling import programs

X = np.arange(3, dtype=np.float32)


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Call a program as a new process would. Returns its result, and whether it was traced."""
    monkeypatch.setattr(programs, "_folder", tmp_path)

    def run(factor=2, x=X):
        traces = []

        def scale(factor, rows):
            traces.append(factor)
            return {"scaled": rows["x"] * (factor if isinstance(factor, int) else 1)}

        result = programs.program(scale, 1)(factor, {"x": x, "nothing": None})
        return result["scaled"].tolist(), bool(traces)

    return run


def test_a_later_run_does_not_trace_again(run):
    assert [run(), run(x=X + 1)] == [([0, 2, 4], True), ([2, 4, 6], False)]


def test_whatever_could_change_a_trace_makes_a_new_one(run, monkeypatch):
    run()
    assert run(factor=3) == ([0, 3, 6], True)
    assert run(x=X[:2]) == ([0, 2], True)
    assert run(x=X.astype(np.int32))[1]
    with jax.default_matmul_precision("bfloat16"):
        assert run()[1]
    monkeypatch.setattr("optax.__version__", "another")
    assert run()[1]
    monkeypatch.setattr(programs, "_source_digest", lambda: "edited")
    assert run()[1]


def test_our_optimiser_is_known_again_and_a_nameless_object_is_not(run):
    ours = adam(0.03, 400), adam.__wrapped__(0.03, 400), adam(0.03, 800), adam(0.01, 400)
    assert [run(optimizer)[1] for optimizer in ours] == [True, False, True, True]
    nameless = object()
    assert [run(nameless)[1], run(nameless)[1]] == [True, True]


@pytest.mark.parametrize("kept", [0, 10, -10])
def test_a_trace_that_was_cut_short_is_made_again(run, tmp_path, kept):
    run()
    (file,) = tmp_path.glob("*-cache")  # the name by which the cache is trimmed
    file.write_bytes(file.read_bytes()[:kept])
    assert [run(), run()] == [([0, 2, 4], True), ([0, 2, 4], False)]


def test_a_folder_that_cannot_be_written_does_no_harm(run, tmp_path):
    tmp_path.rmdir()
    assert_array_equal(run()[0], 2 * X)
