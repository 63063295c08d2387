"""What the user asked of a fit."""

import numbers
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import flax.linen as nn
import numpy as np
import pandas as pd

from rnln_jax.errors import InputError
from rnln_jax.scheduling.chunks import agreed

Network = str | nn.Module | None
Seed = int | np.random.RandomState | None

MAX_BIAS = 5


@dataclass(frozen=True)
class Settings:
    """The parameters of `RNLNClassifier`, which describes them."""

    method: str = "crossfit"
    network: Network = None
    theta11: float | None = None
    rounds: int | None = None
    random_state: Seed = None
    sequence: Hashable = None
    strands: str = "both"
    learning_rate: float | None = None
    bias: Sequence[Hashable] | None = None
    max_bias: float = MAX_BIAS
    two_samples: bool = False

    def __post_init__(self) -> None:
        rounds, rate = self.rounds, self.learning_rate
        if rounds is not None and not (isinstance(rounds, numbers.Integral) and rounds > 0):
            raise InputError(f"rounds must be a positive whole number, not {rounds!r}.")
        if rate is not None and not (isinstance(rate, numbers.Real) and rate > 0):
            raise InputError(f"learning_rate must be above 0, not {rate!r}.")
        if not (isinstance(self.max_bias, numbers.Real) and 1 <= float(self.max_bias) <= 1000):
            raise InputError(f"max_bias must be a ratio from 1 to 1,000, not {self.max_bias!r}.")
        if self.bias is not None:  # a copy, which no later change to the user's list can reach
            named = self.bias if pd.api.types.is_list_like(self.bias) else [self.bias]
            object.__setattr__(self, "bias", list(dict.fromkeys(pd.Index(list(named)).tolist())))
        if self.two_samples and (self.theta11 is not None or self.method == "paper"):
            raise InputError("Two samples have no theta11. Give none, and use the default method.")
        if self.strands not in ("both", "forward"):
            raise InputError(f"strands must be both or forward, not {self.strands!r}.")

    def draw_seed(self) -> int:
        """A seed by scikit-learn's convention, the same on every host."""
        state = np.random.mtrand._rand if self.random_state is None else self.random_state
        if not isinstance(state, np.random.RandomState):
            state = np.random.RandomState(state)
        return agreed(int(state.randint(2**31 - 1)))
