"""How often each simulated trap holds the truth or stops, over seeds and sizes."""

import pandas as pd
from absl import app, flags, logging
from tqdm import tqdm

from experiments.trap_tables import TRAPS, outcome

SEEDS = flags.DEFINE_integer("seeds", 10, "Tables of each kind and size.")
SIZES = flags.DEFINE_list("sizes", ["1000x6", "3000x8", "10000x20"], "Each as ROWSxCOLUMNS.")
KINDS = flags.DEFINE_list("kinds", None, "The default is all of them.")


def main(_: list[str]) -> None:
    logging.set_verbosity(logging.WARNING)
    runs = [
        (size, kind, seed)
        for size in SIZES.value
        for kind in KINDS.value or TRAPS
        for seed in range(SEEDS.value)
    ]
    results = pd.DataFrame(runs, columns=["size", "kind", "seed"])
    results["outcome"] = [
        outcome(kind, size, seed) for size, kind, seed in tqdm(runs, leave=False, disable=None)
    ]
    print("Simulated tables")
    print(pd.crosstab(results["kind"], [results["size"], results["outcome"]]).to_string())


if __name__ == "__main__":
    app.run(main)
