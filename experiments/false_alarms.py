"""How often simulated tables with shuffled labels get any verdict but ``no_signal``."""

import numpy as np
import pandas as pd
from absl import app, flags, logging

from rnln_jax import RNLNClassifier

RUNS = flags.DEFINE_integer("runs", 100, "Tables of each kind.", lower_bound=1)
ROWS = flags.DEFINE_integer("rows", 3000, "Rows in each table.", lower_bound=100)
SEED = flags.DEFINE_integer("seed", 0, "For the tables and the fits.")

_KINDS = {
    # columns, rows for each record, noise between those rows, whether groups are given
    "independent rows": (13, 1, 0.0, False),
    "one column": (1, 1, 0.0, False),
    "groups of 10 near copies": (13, 10, 0.05, True),
    "stacked three times": (13, 3, 0.0, False),
}


def p_value(
    columns: int, copies: int, noise: float, grouped: bool, rng: np.random.Generator
) -> tuple[float, str]:
    records = ROWS.value // copies
    record = np.tile(np.arange(records), copies)
    x = rng.standard_normal((records, columns))[record]
    x += noise * rng.standard_normal(x.shape)
    z = (rng.permutation(records) < rng.uniform(0.04, 0.3) * records)[record]
    model = RNLNClassifier(random_state=int(rng.integers(2**31)))
    model.fit(x, z, groups=record if grouped else None)
    return model.answer_.p_value, model.verdict_


def main(_: list[str]) -> None:
    logging.set_verbosity(logging.WARNING)
    rng = np.random.default_rng(SEED.value)
    print("All tables are simulated.")
    for kind, design in _KINDS.items():
        runs = pd.DataFrame(
            [p_value(*design, rng) for _ in range(RUNS.value)], columns=["p", "verdict"]
        )
        quiet = (runs["verdict"] == "no_signal").sum()
        print(
            f"{kind}: no_signal in {quiet} of {len(runs)}; smallest p {runs['p'].min():.3f}",
            flush=True,
        )


if __name__ == "__main__":
    app.run(main)
