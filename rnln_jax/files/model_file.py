"""The ``model.safetensors`` format: named arrays and a JSON description. No code is stored."""

import json
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import flax.linen as nn
import jax
import numpy as np
import pandas as pd
import safetensors
import safetensors.numpy
from flax import traverse_util

from rnln_jax.core import MLP, DeepBind, init_variables
from rnln_jax.data.sample import Schema
from rnln_jax.encoding.encoder import ENCODERS
from rnln_jax.errors import InputError
from rnln_jax.estimation.networks import choose_network
from rnln_jax.files.migration import from_format_2
from rnln_jax.files.outputs import staged_file
from rnln_jax.results.answer import Answer, Bias, Estimate
from rnln_jax.results.ensemble import Ensemble
from rnln_jax.results.model import Calibration, Model
from rnln_jax.results.settings import Settings

FORMAT = 4
_FORMAT_KEY = "rnln_format"
_NETWORKS: dict[str, type[nn.Module]] = {"mlp": MLP, "deepbind": DeepBind}


def _named(value: Any) -> Any:
    return value._asdict() if hasattr(value, "_asdict") else value


def _describe(model: Model) -> dict[str, Any]:
    network, settings = model.ensemble.network, dict(vars(model.settings))
    tag = next((tag for tag, kind in _NETWORKS.items() if type(network) is kind), None)
    names = [f.name for f in fields(network) if f.name not in ("parent", "name")]
    for name, unsaved in ("network", nn.Module), ("random_state", np.random.RandomState):
        settings[name] = None if isinstance(settings[name], unsaved) else settings[name]
    return {
        "settings": settings,
        "network": tag and {"tag": tag, **{name: getattr(network, name) for name in names}},
        "encoder": {"tag": model.encoder.tag, **model.encoder.to_json()},
        "schema": model.schema._asdict(),
        "answer": {name: _named(value) for name, value in vars(model.answer).items()},
        "assumptions": model.assumptions,
        "profile": model.profile.to_dict("list"),
    }


def save_model(model: Model, path: Path) -> None:
    """Write the file. It holds nothing about single rows, so it does not list the known ones."""
    ensemble = model.ensemble
    arrays = {"variables": ensemble.variables, "weights": ensemble.weights}
    arrays |= model.calibration._asdict()
    # safetensors scrambles arrays that are not in C order.
    flat = {
        k: np.asarray(v, order="C") for k, v in traverse_util.flatten_dict(arrays, sep="/").items()
    }
    # The description is a tensor, because the header has a size limit. The header has
    # one key, because safetensors writes several in no fixed order.
    text = json.dumps(_describe(model), default=lambda value: value.tolist())
    flat["description"] = np.frombuffer(text.encode(), np.uint8)
    content = safetensors.numpy.save(flat, {_FORMAT_KEY: str(FORMAT)})
    with staged_file(path) as scratch:
        scratch.write_bytes(content)


def _read(path: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    """The description and arrays of a file, in today's format."""
    try:
        with safetensors.safe_open(path, "numpy") as file:
            version = (file.metadata() or {}).get(_FORMAT_KEY)
            if version is None:
                raise InputError(f"{path} is a safetensors file, but not an rnln model.")
            if version not in map(str, range(1, FORMAT + 1)):
                raise InputError(
                    f"{path} has model format {version}, and this version of rnln-jax reads "
                    f"formats up to {FORMAT}. Upgrade rnln-jax."
                )
            flat = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        description = json.loads(flat.pop("description").tobytes())
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error}") from error
    except (safetensors.SafetensorError, KeyError, UnicodeError, json.JSONDecodeError) as error:
        raise InputError(f"{path} is damaged, or is not a model file: {error}") from error
    description = from_format_2(description) if int(version) <= 2 else description
    return description, traverse_util.unflatten_dict(flat, sep="/")


def _tuples(saved: dict[str, Any]) -> dict[str, Any]:
    return {name: tuple(v) if isinstance(v, list) else v for name, v in saved.items()}


def load_model(path: Path, network: nn.Module | None = None) -> Model:
    """Read a file of any format. ``network`` is the module, if it was the user's own."""
    saved, arrays = _read(path)
    if network is None and not saved["network"]:
        raise InputError(
            f"{path} was fitted with a Flax module of its maker's own. "
            "Load it in Python, and pass that module as network=."
        )
    encoder = ENCODERS[saved["encoder"].pop("tag")].from_json(saved["encoder"])
    settings = Settings(**saved["settings"])
    module = network or _NETWORKS[saved["network"].pop("tag")](**saved["network"])
    if network or encoder.tag == "arrays" or module != choose_network(settings, encoder):
        settings = replace(settings, network=settings.network or module)
    module = choose_network(replace(settings, network=module), encoder)
    if network is not None:
        x = jax.numpy.zeros((1, *encoder.row_shape))
        fresh = jax.eval_shape(lambda: init_variables(module, jax.random.key(0), x))
        shapes = jax.tree.map(lambda stack: stack.shape[1:], arrays["variables"])
        if jax.tree.map(np.shape, fresh) != shapes:
            raise InputError(f"The weights in {path} do not fit the network that was passed.")
    answer = _tuples(saved["answer"])
    for name, kind in ("if_random", Estimate), ("bias", Bias):
        if answer.get(name):
            answer[name] = kind(**_tuples(answer[name]))
    return Model(
        Schema(**_tuples(saved["schema"])),
        encoder,
        Ensemble(module, arrays["variables"], arrays["weights"]),
        Calibration(arrays["scores"], arrays["log_odds"]),
        Answer(**answer),
        pd.DataFrame(saved["profile"]),
        settings,
    )
