"""Motif discovery with clean labels: the test AUC of every preset, and the default's motifs."""

import numpy as np
import pandas as pd
from absl import app, flags, logging

from experiments.sequences.peaks import Peaks, read_peaks
from rnln_jax import RNLNClassifier, core
from rnln_jax.core.deepbind import PRESETS
from rnln_jax.encoding.sequences import SequenceEncoder
from rnln_jax.estimation.explain.metrics import auc
from rnln_jax.estimation.networks import choose_network
from rnln_jax.estimation.rank.plans import SEQUENCES, adam
from rnln_jax.results.settings import Settings
from rnln_jax.scheduling.chunks import take
from rnln_jax.scheduling.scoring import mean_logits

CELLS = flags.DEFINE_list("cells", ["gm12878", "helas3"], "The cell lines.")
NAMES = flags.DEFINE_list("presets", list(PRESETS), "The networks.")
RESTARTS = flags.DEFINE_integer("restarts", 4, "Networks for each preset.")
ROUNDS = flags.DEFINE_integer("rounds", None, "EM steps. The default is that of a fit.")


def aucs(name: str, train: Peaks, test: Peaks) -> dict[str, float]:
    """The restarts' mean AUC, and that of their mean logit. Each trains as in a fit at θ₁₁ = 1."""
    encoder = SequenceEncoder.around(train.table, 0)
    network = choose_network(Settings(network=name), encoder)
    rounds = ROUNDS.value or SEQUENCES.rounds_for(train.bound.sum())
    penalty = core.Penalty(*SEQUENCES.regularisers[0][:2])
    trained = core.sweep(
        network,
        adam(SEQUENCES.learning_rate, rounds),
        encoder.encode(train.table),
        train.bound,
        core.grid([1.0], RESTARTS.value)._replace(penalty=penalty),
        core.Schedule(rounds, SEQUENCES.batch),
    )
    x = encoder.encode(test.table)
    each = (take(trained.variables, [index]) for index in range(RESTARTS.value))
    logits = np.stack([mean_logits(network, one, x) for one in each])
    alone = float(np.mean([auc(own, test.bound) for own in logits]))
    return {"alone": alone, "together": auc(logits.mean(axis=0), test.bound)}


def main(_: list[str]) -> None:
    logging.set_verbosity(logging.WARNING)
    results = {}
    for cell in CELLS.value:
        train, test = read_peaks(cell)
        scores = {name: aucs(name, train, test) for name in NAMES.value}
        model = RNLNClassifier(theta11=1, rounds=ROUNDS.value, random_state=0, sequence="dna")
        model.fit(train.table, train.bound)
        scores["whole default fit"] = {"together": model.score(test.table, test.bound)}
        results[cell] = pd.DataFrame(scores).T
        motifs = [motif.consensus for motif in model.motifs(train.table)[:5]]
        print(f"Top motifs of {cell}:", *motifs, flush=True)
    print(pd.concat(results, axis=1).to_string(na_rep="", float_format="{:.3f}".format))


if __name__ == "__main__":
    app.run(main)
