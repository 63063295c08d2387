from pathlib import Path

import flax.linen as nn
import numpy as np
import pandas as pd
import pytest
import safetensors.numpy
from numpy.testing import assert_array_equal
from pandas.testing import assert_frame_equal

from rnln_jax import RNLNClassifier
from rnln_jax.errors import InputError


def test_a_saved_model_opens_whole(fitted, easy, tmp_path):
    fitted.save(tmp_path / "model")
    loaded = RNLNClassifier.load(tmp_path / "model")
    assert_array_equal(loaded.predict_proba(easy.features), fitted.predict_proba(easy.features))
    assert loaded.predict(easy.features).dtype == bool
    assert loaded.answer_ == fitted.answer_
    assert loaded.get_params() == fitted.get_params()
    assert_frame_equal(loaded.profile_, fitted.profile_)
    loaded.save(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == (tmp_path / "model").read_bytes()


class Own(nn.Module):
    width: int = 4

    @nn.compact
    def __call__(self, x):
        return nn.Dense(1)(nn.tanh(nn.Dense(self.width)(x)))[:, 0]


def test_a_module_of_the_users_own(easy, tmp_path):
    model = RNLNClassifier(network=Own(), rounds=50).fit(easy.features, easy.known)
    model.save(tmp_path / "model")
    loaded = RNLNClassifier.load(tmp_path / "model", network=Own())
    assert_array_equal(loaded.predict_proba(easy.features), model.predict_proba(easy.features))
    with pytest.raises(InputError, match="pass that module"):
        RNLNClassifier.load(tmp_path / "model")
    with pytest.raises(InputError, match="do not fit"):
        RNLNClassifier.load(tmp_path / "model", network=Own(5))


def test_other_files_get_a_message(fitted, tmp_path):
    path, tensors = tmp_path / "model", {"a": np.zeros(1)}
    fitted.save(path)
    for content, message in [
        (path.read_bytes()[:-100], "damaged"),
        (b"text", "not a model file"),
        (safetensors.numpy.save(tensors), "not an rnln model"),
        (safetensors.numpy.save(tensors, {"rnln_format": "99"}), "Upgrade"),
    ]:
        path.write_bytes(content)
        with pytest.raises(InputError, match=message):
            RNLNClassifier.load(path)


def test_a_file_of_format_1_still_opens_whole():
    """The file was fitted on a simulated table. The numbers are what it gave when saved."""
    model = RNLNClassifier.load(Path(__file__).parent / "models/format1.safetensors")
    rows = {
        "feature_1": [0, 1.6, 3, 1.5],
        "feature_2": [0, np.nan, -1, -0.5],
        "kind": ["b", "c", "a", "new"],
        "side": ["+", "-", "+", None],
    }
    expected = [0.000371, 0.506091, 0.988413, 0.345127]
    assert model.predict_proba(pd.DataFrame(rows))[:, 1] == pytest.approx(expected, abs=1e-5)
    assert (model.verdict_, model.prior_) == ("estimated", pytest.approx(0.330709, abs=1e-6))
    assert model.profile_.shape == (200, 3)
    assert (model.max_bias, model.if_random_.prior) == (1, model.prior_)
    assert "random sample" in model.assumptions_[0]


@pytest.mark.parametrize("name", ["format1", "format2", "format3"])
def test_an_older_file_can_be_saved_again_with_nothing_lost(name, tmp_path):
    old = RNLNClassifier.load(Path(__file__).parent / f"models/{name}.safetensors")
    old.save(tmp_path / "new")
    new = RNLNClassifier.load(tmp_path / "new")
    for part in ("schema", "encoder", "settings"):
        assert getattr(new.model_, part) == getattr(old.model_, part)
    assert (repr(new.answer_), new.network_) == (repr(old.answer_), old.network_)


def test_a_file_of_format_2_still_opens_whole():
    """The file was fitted on simulated sequences. The numbers are what it gave when saved."""
    model = RNLNClassifier.load(Path(__file__).parent / "models/format2.safetensors")
    dna = ["ACGTTGACCGTAGG", "ttttaaaaccccgggg", "NNUACGGUCANN", "ACGT" * 10]
    probability = model.predict_proba(pd.DataFrame({"hint": [0, 2, 1, np.nan], "dna": dna}))
    assert probability[:, 1] == pytest.approx([0.196134, 0.312402, 0.722004, 0.176528], abs=1e-5)
    assert (model.verdict_, model.prior_) == ("estimated", pytest.approx(0.341405, abs=1e-6))


def test_a_file_of_format_3_still_opens_whole():
    """The file was fitted on a simulated table. The numbers are what it gave when saved."""
    model = RNLNClassifier.load(Path(__file__).parent / "models/format3.safetensors")
    rows = {"feature_1": [0, 2, 4], "feature_2": [0, np.nan, -2], "papers": [1, 5, 30]}
    probability = model.predict_proba(pd.DataFrame(rows | {"kind": ["a", "new", "c"]}))
    assert probability[:, 1] == pytest.approx([0.002086, 0.342549, 0.998135], abs=1e-5)
    assert (model.prior_, model.if_random_.prior) == pytest.approx((0.385428, 0.234721), abs=1e-6)
    assert model.bias == model.bias_.columns == ["papers"]


def test_a_file_of_format_4_still_opens_whole():
    """The file was fitted on a simulated table. The numbers are what it gave when saved."""
    model = RNLNClassifier.load(Path(__file__).parent / "models/format4.safetensors")
    rows = pd.DataFrame({"feature_1": [0, 1.6, 3], "feature_2": [0, np.nan, -1]})
    assert model.predict_proba(rows)[:, 1] == pytest.approx([0.00661, 0.335427, 0.947688], abs=1e-5)
    assert model.prior_ == model.hidden_share_ == pytest.approx(0.364015, abs=1e-6)
    assert (model.two_samples, model.answer_.checked) == (True, (11, 35))
