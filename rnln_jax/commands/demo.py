"""``rnln demo``."""

from typing import Any

from rnln_jax.commands.console import Output
from rnln_jax.commands.fit import FIT_FILES, fit_and_write
from rnln_jax.files.dataset import Dataset, row_numbers
from rnln_jax.introns.simulator import simulate_introns


def demo(*, out: Output, seed: int, **options: Any) -> None:
    """Fit simulated introns in the paper's numbers, and show the truth beside the estimate."""
    folder = out.claim("rnln_demo", FIT_FILES)
    features, known, truth = simulate_introns(seed=seed)
    print("This demo runs on simulated introns. It says nothing about real ones.\n")
    data = Dataset(row_numbers(len(known)), features, known, simulated=True)
    data = data._replace(notes=["The introns are simulated."])
    options |= {"name": "Simulated introns", "positive": "known to be functional"}
    result = fit_and_write(data, folder, {}, random_state=seed, **options)
    low, high = result.model.answer.prior_interval
    where = "inside" if low <= truth.mean() <= high else "outside"
    print(
        f"\nThe simulation's truth: {truth[~known].sum():,} unlabeled rows are positive "
        f"({truth[~known].mean():.1%}), and theta11 is {known[truth].mean():.3f}."
        f"\nThat is {where} the interval. Another --seed draws other introns."
        f"\n\nResults are in {folder}"
    )
