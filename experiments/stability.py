"""On a table with unknown truth: do seeds agree, and does hiding half the labels matter?"""

import itertools
from pathlib import Path

import numpy as np
from absl import app, flags, logging

from rnln_jax import RNLNClassifier
from rnln_jax.data.simulated import reveal
from rnln_jax.files.dataset import Roles, read_dataset

TABLE = flags.DEFINE_string("table", None, "The table file.", required=True)
LABEL = flags.DEFINE_string("label", None, "Its label column.", required=True)
ID = flags.DEFINE_string("id", None, "Its id column.")
GROUP = flags.DEFINE_string("group", None, "Its group column.")
SEEDS = flags.DEFINE_integer("seeds", 3, "How many seeds to compare.", lower_bound=2)


def main(_: list[str]) -> None:
    logging.set_verbosity(logging.WARNING)
    data = read_dataset(Path(TABLE.value), Roles(LABEL.value, id=ID.value, group=GROUP.value))

    def top_candidates(name: str, known: np.ndarray, seed: int) -> set[int]:
        model = RNLNClassifier(random_state=seed).fit(data.features, known, data.groups)
        low, high = model.prior_interval_
        print(f"{name}: {model.verdict_}, prior {model.prior_:.4f} [{low:.4f}, {high:.4f}]")
        return set(model.candidates_.query("rank <= 100").index)

    tops = [top_candidates(f"seed {seed}", data.known, seed) for seed in range(SEEDS.value)]
    top_candidates("half the labels hidden", reveal(data.known, 0.5, np.random.default_rng(0)), 0)
    shared = [len(first & second) for first, second in itertools.combinations(tops, 2)]
    print("Top 100 shared by each pair of seeds:", *shared)


if __name__ == "__main__":
    app.run(main)
