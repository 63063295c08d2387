"""DeepBind's training step against the same network in PyTorch, and the whole ``rnln fit``."""

import sys
import tempfile
from functools import partial

import jax.numpy as jnp
import numpy as np
import torch
from absl import app, flags, logging
from jaxtyping import Float
from torch import Tensor, nn

from experiments.sequences.peaks import read_peaks
from experiments.speed.timing import Rivals, race, run_process
from rnln_jax import core
from rnln_jax.core.deepbind import PRESETS, one_hot
from rnln_jax.data.simulated import reveal
from rnln_jax.encoding.sequences import base_codes
from rnln_jax.estimation.rank.plans import SEQUENCES, adam

CELL = flags.DEFINE_string("cell", "helas3", "The cell line.")
NAMES = flags.DEFINE_list(
    "presets", ["1layer", "1layer_128motif", "2layer"], "With global pooling."
)
NETWORKS = flags.DEFINE_integer("networks", 4, "How many each side trains.")
ROUNDS = flags.DEFINE_integer("rounds", 100, "Steps for each network.")
WHOLE = flags.DEFINE_bool("whole", True, "Also run rnln fit, with 80% of the labels hidden.")

_THETA11 = 0.2


class TorchDeepBind(nn.Module):
    """``count`` networks side by side, as the groups of each layer. All see one batch."""

    def __init__(self, like: core.DeepBind, count: int) -> None:
        super().__init__()
        self.count, self.dropout = count, like.dropout
        layers: list[nn.Module] = [nn.Conv1d(4, count * like.kernels[0], like.width, padding=12)]
        for before, after in zip(like.kernels, like.kernels[1:], strict=False):
            deeper = nn.Conv1d(count * before, count * after, like.deep_width, 1, 4, groups=count)
            layers += [nn.ReLU(inplace=True), deeper]
        self.scan = nn.Sequential(*layers)
        self.dense = nn.Parameter(torch.randn(count, like.kernels[-1], like.hidden) / 4)
        self.bias = nn.Parameter(torch.zeros(count, 1, like.hidden))
        self.output = nn.Parameter(torch.randn(count, like.hidden, 1) / 6)

    def forward(self, x: Float[Tensor, "rows 4 positions"]) -> Float[Tensor, "count rows"]:
        strands = self.scan(torch.cat([x, x.flip(1, 2)])).max(2).values.relu()
        pooled = torch.maximum(*strands.chunk(2)).view(len(x), self.count, -1).transpose(0, 1)
        h = nn.functional.dropout(torch.baddbmm(self.bias, pooled, self.dense).relu(), self.dropout)
        return (h @ self.output)[..., 0]


def train_in_torch(like: core.DeepBind, x: Tensor, known: np.ndarray, together: int) -> None:
    """The same E-step, loss and batches, ``together`` networks at a time."""
    pools = [torch.tensor(np.flatnonzero(known == label)) for label in (True, False)]
    z = (torch.arange(sum(SEQUENCES.batch)) < SEQUENCES.batch[0]).float()
    weights = torch.where(z > 0, known.mean(), 1 - known.mean()) / SEQUENCES.batch[0]
    for _ in range(NETWORKS.value // together):
        network = TorchDeepBind(like, together)
        optimizer = torch.optim.Adam(network.parameters(), SEQUENCES.learning_rate, fused=True)
        for _ in range(ROUNDS.value):
            draws = zip(pools, SEQUENCES.batch, strict=True)
            logits = network(x[torch.cat([p[torch.randint(len(p), (n,))] for p, n in draws])])
            target = torch.maximum(torch.sigmoid(logits.detach() + np.log1p(-_THETA11)), z)
            optimizer.zero_grad()
            (weights * (nn.functional.softplus(logits) - target * logits)).sum().backward()
            optimizer.step()


def main(_: list[str]) -> None:
    logging.set_verbosity(logging.WARNING)
    train, _test = read_peaks(CELL.value)
    known = reveal(train.bound, _THETA11, np.random.default_rng(0))
    codes = base_codes(train.table["dna"])
    bases = torch.tensor(np.asarray(one_hot(jnp.asarray(codes)))).mT.contiguous()
    optimizer = adam(SEQUENCES.learning_rate, ROUNDS.value)
    models = core.grid([_THETA11], NETWORKS.value)
    schedule = core.Schedule(ROUNDS.value, SEQUENCES.batch)
    rows = NETWORKS.value * ROUNDS.value * sum(SEQUENCES.batch)
    for name in NAMES.value:
        network, x = core.DeepBind(**PRESETS[name]), codes.astype(np.float32)
        rivals: Rivals = {
            "rnln-jax": partial(core.sweep, network, optimizer, x, known, models, schedule),
            "PyTorch, one by one": partial(train_in_torch, network, bases, known, 1),
            "PyTorch, batched": partial(train_in_torch, network, bases, known, NETWORKS.value),
        }
        times = race(rivals, 3)
        for rival, time in times.items():
            ratio = time / times["rnln-jax"]
            print(f"{name:16} {rival:20} {rows / time:9,.0f} sequences/s {ratio:5.2f}×", flush=True)

    if WHOLE.value:
        with tempfile.TemporaryDirectory() as folder:
            train.table.assign(known=known).to_csv(f"{folder}/peaks.csv", index=False)
            command = [sys.executable, "-m", "rnln_jax", "fit", f"{folder}/peaks.csv"]
            whole = run_process(
                [*command, "--label=known", "--sequence=dna", f"--out={folder}/out"]
            )
        print(f"rnln fit: {whole.seconds:.1f} s, {whole.peak_gigabytes:.2f} GB")


if __name__ == "__main__":
    app.run(main)
