"""The directions in which a wide table's columns vary together. No label plays a part."""

from typing import NamedTuple, Self

import numpy as np
from jaxtyping import Bool, Float
from scipy import linalg

from rnln_jax.encoding.sparse import Matrix
from rnln_jax.scheduling.hosts import from_first_host

Vectors = Float[np.ndarray, "*some inputs"]

_SPARE, _PASSES = 10, 2
_ABOVE_NOISE = 1.1


def _orthonormal(vectors: Float[np.ndarray, "long count"]) -> Float[np.ndarray, "long count"]:
    return linalg.qr(vectors, mode="economic", check_finite=False)[0]


class Axes(NamedTuple):
    """Principal components, the largest first, and the variance that they leave in each input."""

    directions: Float[np.ndarray, "inputs axes"]
    variances: Float[np.ndarray, " axes"]
    left: Float[np.ndarray, " inputs"]

    @classmethod
    def of(cls, x: Matrix, variances: Float[np.ndarray, " inputs"], most: int) -> Self:
        """Those that stand out from noise, by a randomised SVD (Halko et al. 2011).

        Independent columns would have components too, up to the Marchenko–Pastur edge. The rows
        of the fit spread along those far more than new rows do, so they are left out.
        """
        rows, inputs = x.shape
        most = min(most, rows // 5)
        basis = np.random.default_rng(0).standard_normal((rows, most + _SPARE), "f4")
        for _ in range(_PASSES):
            basis = _orthonormal(x @ (basis.T @ x).T)
        sketch = (basis.T @ x).astype(float)
        squares, turn = (part[..., ::-1][..., :most] for part in np.linalg.eigh(sketch @ sketch.T))
        found = squares / rows
        unexplained = np.maximum(variances.sum() - found.cumsum(), 1e-4 * variances.sum())
        taken = np.arange(1, most + 1)
        edge = unexplained * ((inputs - taken) ** -0.5 + (rows - taken) ** -0.5) ** 2
        count = np.cumprod(found > _ABOVE_NOISE * edge).sum()
        directions = from_first_host((turn[:, :count] / np.sqrt(squares[:count])).T @ sketch).T
        found = from_first_host(found[:count])
        left = np.maximum(variances - np.square(directions) @ found, 0.02 * variances)
        return cls(directions.astype("f4"), found.astype("f4"), left.astype("f4"))

    def only(self, kept: Bool[np.ndarray, " axes"]) -> Self:
        left = self.left + np.square(self.directions[:, ~kept]) @ self.variances[~kept]
        return type(self)(self.directions[:, kept], self.variances[kept], left)

    def without(self, vectors: Vectors) -> Vectors:
        """What is left of the vectors outside the axes."""
        return vectors - vectors @ self.directions @ self.directions.T

    def solve(self, vectors: Vectors) -> Vectors:
        """Divide by the covariance, taken as the axes plus equal noise in all other directions."""
        kept = self.left.mean() / (self.variances + self.left.mean())
        return vectors - (vectors @ self.directions * (1 - kept)) @ self.directions.T
