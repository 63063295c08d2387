"""The Flax module that the ``network`` setting stands for, on each kind of input."""

import flax.linen as nn

from rnln_jax.core import MLP, DeepBind
from rnln_jax.core.deepbind import PRESETS
from rnln_jax.core.networks import named_network
from rnln_jax.encoding.encoder import Encoder
from rnln_jax.errors import InputError
from rnln_jax.results.settings import Settings

_USUAL = {"crossfit": MLP((32, 16)), "paper": MLP((8, 5), "relu")}


def _for_table(settings: Settings, _: Encoder) -> nn.Module:
    network = settings.network
    if settings.strands != "both":
        raise InputError("strands applies only to sequences.")
    if isinstance(network, DeepBind) or str(network).lower() in PRESETS:
        raise InputError("That network reads DNA. Name the column that holds it as the sequence.")
    if isinstance(network, nn.Module):
        return network
    try:
        return _USUAL[settings.method] if network is None else named_network(str(network))
    except ValueError as error:
        raise InputError(str(error)) from error


def _for_sequences(settings: Settings, encoder: Encoder) -> nn.Module:
    network, width = settings.network, encoder.by_column().width
    if not isinstance(network, nn.Module):
        name = "1layer" if network is None else str(network).lower()
        if name not in PRESETS:
            raise InputError(
                f"There is no network {network!r} for sequences. Use one of {', '.join(PRESETS)}."
            )
        network = DeepBind(**PRESETS[name])
    if not isinstance(network, DeepBind):
        return network
    return network.clone(
        features=width,
        length=encoder.row_shape[0] - width if network.window else 0,
        both_strands=network.both_strands and settings.strands == "both",
    )


def _for_arrays(settings: Settings, encoder: Encoder) -> nn.Module:
    if not isinstance(settings.network, nn.Module) or settings.sequence is not None:
        raise InputError(
            f"Each row of X has shape {encoder.row_shape}. That needs a Flax module of your own "
            "as the network, and no sequence column. Otherwise flatten the rows."
        )
    return settings.network


def choose_network(settings: Settings, encoder: Encoder) -> nn.Module:
    """The module to train, fitted to the encoder's layout."""
    choose = {"table": _for_table, "sequences": _for_sequences, "arrays": _for_arrays}
    return choose[encoder.tag](settings, encoder)
