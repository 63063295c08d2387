"""All that outlasts a fit: exactly what the model file holds."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Float
from scipy import special

from rnln_jax.data.inputs import as_table
from rnln_jax.data.sample import Schema
from rnln_jax.encoding.encoder import Encoder
from rnln_jax.encoding.novelty import check_new_rows
from rnln_jax.errors import InputError
from rnln_jax.results.answer import Answer, Bias
from rnln_jax.results.ensemble import Ensemble
from rnln_jax.results.settings import Settings
from rnln_jax.scheduling.chunks import one_blas_thread


class Calibration(NamedTuple):
    """The knots of a rising map from the ensemble's score to the log-odds of P(y=1 | x)."""

    scores: Float[np.ndarray, " knots"]
    log_odds: Float[np.ndarray, " knots"]

    def __call__(self, score: Float[np.ndarray, " rows"]) -> Float[np.ndarray, " rows"]:
        return np.interp(score, self.scores, self.log_odds)


@dataclass(frozen=True, eq=False)
class Model:
    """A fit's answer, and what scores new rows. ``profile`` has the columns of ``profile.tsv``."""

    schema: Schema
    encoder: Encoder
    ensemble: Ensemble
    calibration: Calibration
    answer: Answer
    profile: pd.DataFrame
    settings: Settings

    @property
    def if_random(self) -> Answer:
        """The answer with ``max_bias=1`` and no ``bias``."""
        other = self.answer.if_random
        return (
            replace(self.answer, **other._asdict(), if_random=None, bias=Bias())
            if other
            else self.answer
        )

    @property
    def assumptions(self) -> tuple[str, str]:
        bias, most = self.answer.bias, self.settings.max_bias
        apart = ", apart from the bias that was corrected" * bool(bias.columns or bias.kinds)
        if most == 1 or self.settings.method == "paper" or self.answer.fixed_theta11:
            sample = "The known rows are a random sample of the positives"
        else:
            sample = (
                f"No kind of positive is more than {most:g} times as likely to be known as another"
            )
        return f"{sample}{apart}.", "Some kinds of row are always positive."

    def table(self, X: Any) -> pd.DataFrame:
        """``X`` as a DataFrame, unless it has other axes than the rows of the fit."""
        table, shape = as_table(X, self.settings.sequence)
        if shape != self.schema.shape and max(len(shape), len(self.schema.shape)) > 1:
            raise InputError(f"X has shape {np.shape(X)}, unlike the rows of the fit.")
        return table

    @one_blas_thread()
    def probability(self, table: pd.DataFrame) -> Float[np.ndarray, " rows"]:
        """P(y=1 | x), for a table with the columns of the fit."""
        check_new_rows(self.encoder, table)
        return special.expit(self.calibration(self.ensemble.score(self.encoder.encode(table))))
