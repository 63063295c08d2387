"""What the paper's scripts share: their flags, their table, their fits and their files."""

import functools
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from absl import app, flags, logging
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rnln_jax import RNLNClassifier, simulate_introns
from rnln_jax.commands.console import note
from rnln_jax.errors import InputError
from rnln_jax.files.dataset import Roles, read_dataset
from rnln_jax.files.outputs import write_tsv
from rnln_jax.introns.simulator import OVERLAP as DEFAULT_OVERLAP
from rnln_jax.report.figures import Images
from rnln_jax.results.settings import MAX_BIAS as DEFAULT_MAX_BIAS

TABLE = flags.DEFINE_string("table", None, "A real table of features. Default: a simulated one.")
LABEL = flags.DEFINE_string("label", None, "Its label column.")
POSITIVE = flags.DEFINE_string("positive", None, "The label of a known row, if not 1 or yes.")
POSITIVES = flags.DEFINE_string("positives", None, "Or a file with the ids of its known rows.")
ID = flags.DEFINE_string("id", None, "Its id column.")
GROUP = flags.DEFINE_string("group", None, "Its group column.")
DROP = flags.DEFINE_list("drop", [], "Its columns to leave out.")
BIAS = flags.DEFINE_list("bias", [], "Its columns that sway which positives become known.")
MAX_BIAS = flags.DEFINE_float("max_bias", DEFAULT_MAX_BIAS, "As for rnln fit.")
KEEP = flags.DEFINE_list("keep", [], "Its columns to use although a guard would stop them.")
ROWS = flags.DEFINE_integer("rows", 6423, "Simulated introns.", lower_bound=200)
OVERLAP = flags.DEFINE_float("overlap", DEFAULT_OVERLAP, "Of the simulated classes.", 0, 1)
SEED = flags.DEFINE_integer("seed", 0, "For the simulation and the fits.", lower_bound=0)
SEEDS = flags.DEFINE_integer("seeds", 20, "How many seeds, from --seed on.", lower_bound=1)
ROUNDS = flags.DEFINE_integer("rounds", None, "EM steps, for a quick look.", lower_bound=1)
OUT = flags.DEFINE_string("out", "paper_results", "The folder for figures and their numbers.")

METHODS = {"paper": "The paper's recipe", "crossfit": "The default"}


class Study:
    """One table of introns. ``truth`` is for scoring, and is ``None`` for a real table."""

    def __init__(self, seed: int, overlap: float) -> None:
        self.seed = seed
        self.truth: np.ndarray | None = None
        self.groups: np.ndarray | None = None
        self.bias: Sequence[str] = ()
        self._models: dict[str, RNLNClassifier] = {}
        if TABLE.value is None:
            simulated = simulate_introns(rows=ROWS.value, overlap=overlap, seed=seed)
            self.features, self.known, self.truth = simulated
            self.source = "simulated introns"
        else:
            given = flags.FLAGS.flag_values_dict()
            roles = Roles(**{name: given[name] for name in Roles._fields if name in given})
            data = read_dataset(Path(TABLE.value), roles)
            self.features, self.known, self.groups = data.features, data.known, data.groups
            self.source, self.bias = Path(TABLE.value).name, data.bias
            note(data.notes)

    def classifier(self, method: str = "crossfit", theta11: float | None = None) -> RNLNClassifier:
        model = RNLNClassifier(method, theta11=theta11, rounds=ROUNDS.value, random_state=self.seed)
        return model.set_params(
            max_bias=MAX_BIAS.value, bias=None if method == "paper" else self.bias
        )

    def fit(self, method: str, known: np.ndarray) -> RNLNClassifier:
        return self.classifier(method).fit(self.features, known, self.groups)

    def model(self, method: str) -> RNLNClassifier:
        """The fit to the table's own labels, which is made only once."""
        if method not in self._models:
            self._models[method] = self.fit(method, self.known)
        return self._models[method]

    @functools.cached_property
    def planted(self) -> dict[str, float]:
        """The true θ₁₁ and hidden share. NaN for a real table."""
        if self.truth is None:
            return {"theta11": np.nan, "hidden_share": np.nan}
        return {
            "theta11": self.known[self.truth].mean(),
            "hidden_share": self.truth[~self.known].mean(),
        }

    def panels(self, title: str, count: int, width: float = 5.2) -> tuple[Figure, list[Axes]]:
        """A row of axes, under a title that names the data."""
        figure = Figure(figsize=(width * count, 4.2), layout="constrained")
        figure.suptitle(f"{title} ({self.source})", parse_math=False)
        row = list(figure.subplots(1, count, squeeze=False)[0])
        for axes in row:
            axes.spines[["top", "right"]].set_visible(False)
        return figure, row

    def write(self, name: str, numbers: pd.DataFrame, show: bool = True) -> None:
        write(name, numbers, self.source, show)


def write(name: str, numbers: pd.DataFrame, source: str, show: bool = True) -> None:
    """Write ``name.tsv``, with the data's name on each line, and print it if it is short."""
    Path(OUT.value).mkdir(parents=True, exist_ok=True)
    write_tsv(numbers.assign(data=source), Path(OUT.value, f"{name}.tsv"))
    if show:
        text = numbers.to_string(index=False, float_format="{:.4g}".format, na_rep="")
        print(f"{name} ({source})\n{text}\n", flush=True)


def save(figure: Figure, name: str) -> None:
    Images.of(figure).save(Path(OUT.value, name))


def estimates(model: RNLNClassifier) -> dict[str, str | float]:
    """The verdict, and θ₁₁ and the hidden share with their intervals."""
    numbers: dict[str, str | float] = {"verdict": model.verdict_}
    for name in ("theta11", "hidden_share"):
        low, high = getattr(model, f"{name}_interval_")
        numbers |= {name: getattr(model, f"{name}_"), f"{name}_low": low, f"{name}_high": high}
    return numbers


def run_main(work: Callable[[], None]) -> None:
    """Parse the flags and do the work. Bad input ends in a message."""

    def main(argv: list[str]) -> None:
        logging.set_verbosity(logging.WARNING)
        if argv[1:] or (TABLE.value is None and (LABEL.value or POSITIVES.value)):
            raise app.UsageError("Give a real table as --table=FILE.")
        try:
            work()
        except (InputError, OSError) as error:
            raise SystemExit(str(error)) from error
        print(f"Results are in {OUT.value}")

    app.run(main)


def run(*experiments: Callable[[Study], None]) -> None:
    """Run each experiment on the table that the flags describe."""

    def work() -> None:
        study = Study(SEED.value, OVERLAP.value)
        for experiment in experiments:
            experiment(study)

    run_main(work)
