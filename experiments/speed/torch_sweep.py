"""The θ₁₁ sweep in batched PyTorch, as the baseline: all models in each matrix product."""

import itertools
from collections.abc import Callable

import numpy as np
import torch
from jaxtyping import Bool, Float, Int
from torch import Tensor, nn

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
WAYS = ("autograd", "by hand", "compiled")


class TorchSweep:
    """Networks of 8-5, one for each θ₁₁, with activations as (models, units, rows)."""

    def __init__(
        self,
        x: Float[np.ndarray, "rows inputs"],
        z: Bool[np.ndarray, " rows"],
        thetas: Float[np.ndarray, " models"],
        learning_rate: float,
    ) -> None:
        torch.manual_seed(0)
        self.x, self.z = (torch.tensor(a, dtype=torch.float32, device=DEVICE) for a in (x, z))
        self.thetas = torch.tensor(thetas, dtype=torch.float32, device=DEVICE)[:, None]
        self.params = [
            ((2 * torch.rand(len(thetas), units, last, device=DEVICE) - 1) / inputs**0.5)
            for inputs, units in itertools.pairwise((x.shape[1], 8, 5, 1))
            for last in (inputs, 1)
        ]
        for param in self.params:
            param.requires_grad_()
        self.optimizer = torch.optim.Adam(
            self.params, learning_rate, fused=True, capturable=DEVICE == "cuda"
        )

    def activations(self, x: Float[Tensor, "blocks inputs rows"]) -> list[Tensor]:
        """The input, both hidden layers, and the logits.

        A block is a run of models that share a batch, so their first layer is one product.
        """
        layers = [x]
        for depth in range(3):
            kernel, bias = (
                p.view(len(layers[-1]), -1, p.shape[2]) for p in self.params[2 * depth :][:2]
            )
            h = torch.baddbmm(bias, kernel, layers[-1]).view(len(self.thetas), -1, x.shape[2])
            layers.append(nn.functional.relu(h, inplace=not h.requires_grad) if depth < 2 else h)
        return layers

    def _posterior(self, logits: Tensor, z: Tensor) -> Tensor:
        return torch.maximum(torch.sigmoid(logits + torch.log1p(-self.thetas)), z)

    def loss(self, x: Tensor, z: Tensor, weights: Tensor) -> Tensor:
        """The E-step, then the weighted cross-entropy."""
        logits = self.activations(x)[-1][:, 0]
        target = self._posterior(logits.detach(), z)
        return (weights * (nn.functional.softplus(logits) - target * logits)).sum()

    @torch.no_grad()
    def _backward_by_hand(self, x: Tensor, z: Tensor, weights: Tensor) -> None:
        *layers, logits = self.activations(x)
        error = (weights * (torch.sigmoid(logits[:, 0]) - self._posterior(logits[:, 0], z)))[
            :, None
        ]
        for depth in (2, 1, 0):
            kernel, bias = self.params[2 * depth : 2 * depth + 2]
            stacked = error.view(len(layers[depth]), -1, error.shape[2])
            kernel.grad = (stacked @ layers[depth].mT).view_as(kernel)
            bias.grad = error.sum(2, keepdim=True)
            if depth:
                error = torch.ops.aten.threshold_backward(kernel.mT @ error, layers[depth], 0)

    def plain_step(self, batch: int) -> None:
        """Minibatch Adam as it is usually written: all models on the same uniform draw."""
        rows = torch.randint(len(self.z), (batch,), device=DEVICE)
        x = self.x[rows].T[None]
        self.optimizer.zero_grad()
        self.loss(x, self.z[rows], torch.tensor(1 / batch)).backward()
        self.optimizer.step()

    def sampled_step(
        self,
        way: str,
        sample: tuple[int, int],
        folds: Int[np.ndarray, " rows"],
        held_out: Int[np.ndarray, " blocks"],
    ) -> Callable[[], None]:
        """Our sweep's step, for equal work: each block draws its own rows of each label."""
        known = self.z.bool().cpu().numpy()
        values, of_block = np.unique(held_out, return_inverse=True)
        pools = [np.flatnonzero((known == k) & (folds != f)) for f in values for k in (True, False)]
        sizes = np.array(list(map(len, pools)))
        is_known = np.arange(sum(sample)) < sample[0]
        pool = 2 * of_block[:, None] + ~is_known
        order, start, size, z = (
            torch.tensor(a, device=DEVICE)
            for a in (np.concatenate(pools), (sizes.cumsum() - sizes)[pool], sizes[pool], is_known)
        )
        weights = size / torch.where(z, *sample) / (size[:, :1] + size[:, -1:])
        weights = weights.repeat_interleave(len(self.thetas) // len(held_out), 0)
        z, size = z.float(), size.float()
        loss = torch.compile(self.loss) if way == "compiled" else self.loss

        def step() -> None:
            rows = order.take(start + (torch.rand_like(size) * size).long())
            x = self.x.index_select(0, rows.ravel()).view(*rows.shape, -1).mT
            if way == "by hand":
                self._backward_by_hand(x, z, weights)
            else:
                self.optimizer.zero_grad()
                loss(x, z, weights).backward()
            self.optimizer.step()

        return _as_cuda_graph(step) if DEVICE == "cuda" else step

    @torch.no_grad()
    def mean_log_likelihood(self) -> float:
        """Summed over rows, and averaged over models."""
        logits = self.activations(self.x.T[None])[-1][:, 0]
        rate = self.thetas.log() + nn.functional.logsigmoid(logits)
        return torch.where(self.z > 0, rate, torch.log1p(-rate.exp())).sum(1).mean().item()


def _as_cuda_graph(step: Callable[[], None]) -> Callable[[], None]:
    side = torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):  # capture needs a few earlier runs on another stream
        for _ in range(3):
            step()
    torch.cuda.current_stream().wait_stream(side)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step()
    return graph.replay


def repeat(step: Callable[[], None], times: int) -> None:
    """Take steps, and wait until the device has done them."""
    for _ in range(times):
        step()
    if DEVICE == "cuda":
        torch.cuda.synchronize()
