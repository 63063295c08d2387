"""Real introns: what the 13 features add to the labels' biases, and whether hidden hosts are found.

It also writes the table of features, for the other scripts' ``--table``.
"""

import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from absl import flags

from experiments.paper.ranks import ranks
from experiments.paper.study import OUT, ROUNDS, SEED, estimates, run_main, write
from rnln_jax import RNLNClassifier, intron_features
from rnln_jax.files.outputs import write_tsv
from rnln_jax.files.tables import read_table
from rnln_jax.files.text import read_text
from rnln_jax.introns.clades import read_clades
from rnln_jax.introns.features import NAMES
from rnln_jax.introns.patterns import MISSING, as_patterns, species_columns
from rnln_jax.introns.trees import parse_tree

PATTERNS = flags.DEFINE_string(
    "patterns",
    None,
    "A folder with patterns.tsv.gz, positions.tsv.gz, species.nwk and clades.tsv. The patterns "
    "have the columns intron, gene, length, hosts_rna_gene and rna_kind.",
    required=True,
)

_SOURCE = "human_introns.tsv"
_BIASES = ["species_seen", "length"]
_TOP = 0.01
_BASELINE = "missingness_and_length"


def _tables(folder: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The features with the labels, and which species are missing."""
    patterns, positions = (read_table(folder / f"{n}.tsv.gz") for n in ("patterns", "positions"))
    tree = read_text(folder / "species.nwk")
    table = intron_features(patterns, tree, read_clades(folder / "clades.tsv"), positions)
    species = species_columns(patterns, parse_tree(tree))
    missing = pd.DataFrame(as_patterns(patterns[species]) == MISSING, columns=species, dtype=int)
    seen = len(species) - missing.sum(axis=1)
    table = table.assign(species_seen=seen).astype({"length": int, "hosts_rna_gene": int})
    return table[["intron", "gene", "hosts_rna_gene", "rna_kind", *_BIASES, *NAMES]], missing


def _designs(
    table: pd.DataFrame, missing: pd.DataFrame
) -> dict[str, tuple[pd.DataFrame, dict[str, Any]]]:
    """The columns and settings of each fit. A baseline must not have its columns corrected away."""
    with_biases, baseline = table[[*NAMES, *_BIASES]], {"max_bias": 1}
    return {
        "features": (table[[*NAMES]], {}),
        "features_and_biases": (with_biases, {}),
        "with_bias": (with_biases, {"bias": _BIASES}),
        "missingness": (missing, baseline),
        "length": (table[["length"]], baseline),
        _BASELINE: (missing.assign(length=table["length"]), baseline),
    }


def _describe_the_top(name: str, table: pd.DataFrame, model: RNLNClassifier) -> None:
    known = table["hosts_rna_gene"] == 1
    table = table.assign(
        posterior=model.posterior_, in_host_gene=table["gene"].isin(table["gene"][known])
    )
    top = table[~known].nlargest(max(1, round(_TOP * (~known).sum())), "posterior")
    write(f"top_{name}", top, _SOURCE, show=False)
    kinds = {"top hundredth": top, "all unlabeled": table[~known], "known": table[known]}
    means = pd.DataFrame({kind: rows.mean(numeric_only=True) for kind, rows in kinds.items()})
    means.loc["median length"] = [rows["length"].median() for rows in kinds.values()]
    write(f"top_{name}_means", means.reset_index(names="column"), _SOURCE)


def _fits(table: pd.DataFrame, missing: pd.DataFrame) -> Iterator[dict[str, Any]]:
    hosts, gene = table["hosts_rna_gene"].to_numpy(bool), table["gene"].to_numpy()
    kinds = {
        f"{kind} hosts": table["rna_kind"].str.contains(kind).to_numpy()
        for kind in ("miRNA", "snoRNA")
    }
    genes = np.random.default_rng(SEED.value).permutation(table["gene"][hosts].unique().tolist())
    hidings = {
        "nothing": np.zeros_like(hosts),
        "snoRNA hosts": kinds["snoRNA hosts"],
        "half of the genes": hosts & table["gene"].isin(genes[::2]).to_numpy(),
    }
    for hiding, hidden in hidings.items():
        scores, answers = {}, {}
        for name, (columns, settings) in _designs(table, missing).items():
            model = RNLNClassifier(rounds=ROUNDS.value, random_state=SEED.value, **settings)
            model.fit(columns, hosts & ~hidden, gene)
            listed = model.verdict_ != "no_signal"  # or there is no posterior
            if listed and not hidden.any() and name in ("features", "with_bias"):
                _describe_the_top(name, table, model)
            # Hidden hosts are sought in the list. The posterior of a known row is 1.
            scores[name] = model.posterior_ if listed and hidden.any() else model.probability_
            corrected = ", ".join(map(str, model.bias_.columns))
            answers[name] = estimates(model) | {"corrected": corrected}
        sought = {"hidden": hidden} if hidden.any() else {"known": hosts, **kinds}
        for which, name in itertools.product(sought, scores):
            found = ranks(scores[name], scores[_BASELINE], sought[which], ~hosts, gene)
            yield {"hidden": hiding, "ranked": which, "fit": name, **found, **answers[name]}


def human() -> None:
    table, missing = _tables(Path(PATTERNS.value))
    Path(OUT.value).mkdir(parents=True, exist_ok=True)
    write_tsv(table, Path(OUT.value, _SOURCE))
    write("human_fits", pd.DataFrame(_fits(table, missing)), _SOURCE)


if __name__ == "__main__":
    run_main(human)
