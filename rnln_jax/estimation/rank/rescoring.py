"""Score the rows of a wide table again and again, with a few inputs changed each time."""

from dataclasses import replace

import numpy as np
from jaxtyping import Float, Int

from rnln_jax.core.networks import after_first_product, input_kernel
from rnln_jax.encoding.sparse import Matrix
from rnln_jax.results.ensemble import FOLDS, Ensemble
from rnln_jax.scheduling.chunks import in_threads, take


class Rescorer:
    """The out-of-fold scores of an ensemble of `MLP`s, whose first product is made only once."""

    def __init__(self, ensemble: Ensemble, x: Matrix) -> None:
        self.kernels, self.folds = input_kernel(ensemble.variables), ensemble.splits()
        count, units, _ = self.kernels.shape
        variables = after_first_product(ensemble.variables)
        self.later_layers = [
            replace(
                ensemble,
                variables=take(variables, own),
                weights=ensemble.weights[own] / len(self.folds),
                folds=self.folds[[split]],
            )
            for split, own in enumerate(np.arange(count).reshape(-1, FOLDS))
        ]
        self.rows = [np.flatnonzero(split == fold) for split in self.folds for fold in range(FOLDS)]
        self.sums = np.empty((len(self.folds), len(x), units), "f4")
        with in_threads(lambda n: x[self.rows[n]] @ self.kernels[n].T, range(count)) as products:
            for index, product in enumerate(products):
                self.sums[index // FOLDS, self.rows[index]] = product

    def __call__(
        self, inputs: Int[np.ndarray, " some"], change: Float[np.ndarray, "*versions rows some"]
    ) -> Float[np.ndarray, "*versions rows"]:
        """The scores once ``change`` is added to those inputs."""
        total = np.zeros(change.shape[:-1], "f4")
        for split, later in enumerate(self.later_layers):
            sums = np.tile(self.sums[split], (*change.shape[:-2], 1, 1))
            for index in range(split * FOLDS, (split + 1) * FOLDS):
                rows = self.rows[index]
                sums[..., rows, :] += change[..., rows, :] @ self.kernels[index][:, inputs].T
            total += later.out_of_fold(sums.reshape(total.size, -1)).reshape(total.shape)
        return total

    def slopes(self) -> Float[np.ndarray, "rows inputs"]:
        """The gradient of the scores of the unchanged rows."""
        slopes = np.zeros((self.sums.shape[1], self.kernels.shape[2]), "f4")
        for split, later in enumerate(self.later_layers):
            of_sums = later.slopes(self.sums[split])
            for index in range(split * FOLDS, (split + 1) * FOLDS):
                slopes[self.rows[index]] += of_sums[self.rows[index]] @ self.kernels[index]
        return slopes
