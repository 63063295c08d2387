"""Principal components, for a picture of the rows in two dimensions."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float


class Components(NamedTuple):
    """Each row's place on the first two components, and their shares of the variance."""

    points: Float[np.ndarray, "rows 2"]
    shares: Float[np.ndarray, "2"]


def principal_components(x: Float[np.ndarray, "rows inputs"]) -> Components:
    """The first two components of encoded rows. One that the rows do not have is all 0."""
    centred = x - x.mean(axis=0)
    if min(x.shape) <= 200 or not centred.any():
        # The scatter matrix has the same axes, and for a narrow table it is far smaller.
        matrix = centred.T @ centred if x.shape[1] <= 200 else centred
        axes = np.linalg.svd(matrix, full_matrices=False)[2][:2]
    else:
        from scipy.sparse.linalg import svds  # slow to import, and drawing does without

        axes = svds(centred, 2, tol=1e-4, rng=0)[2][::-1]
    points = np.zeros((len(x), 2))
    points[:, : len(axes)] = centred @ axes.T
    shares = np.square(points).sum(axis=0) / (np.square(centred).sum() or 1)
    real = shares > 1e-6
    return Components(points * real, shares * real)
