"""What the user asked of a fit."""

import numbers
from collections.abc import Hashable
from dataclasses import dataclass

import flax.linen as nn
import numpy as np

from rnln_jax.errors import InputError
from rnln_jax.scheduling.chunks import agreed

Network = str | nn.Module | None
Seed = int | np.random.RandomState | None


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

    def __post_init__(self) -> None:
        rounds, rate = self.rounds, self.learning_rate
        if rounds is not None and not (isinstance(rounds, numbers.Integral) and rounds > 0):
            raise InputError(f"rounds must be a positive whole number, not {rounds!r}.")
        if rate is not None and not (isinstance(rate, numbers.Real) and rate > 0):
            raise InputError(f"learning_rate must be above 0, not {rate!r}.")
        if self.strands not in ("both", "forward"):
            raise InputError(f"strands must be both or forward, not {self.strands!r}.")

    def draw_seed(self) -> int:
        """A seed by scikit-learn's convention, the same on every host."""
        state = np.random.mtrand._rand if self.random_state is None else self.random_state
        if not isinstance(state, np.random.RandomState):
            state = np.random.RandomState(state)
        return agreed(int(state.randint(2**31 - 1)))
