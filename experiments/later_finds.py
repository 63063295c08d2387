"""Fit on the positives known at one date, and judge by those that were known at a later one."""

from pathlib import Path

from absl import app, flags, logging

from rnln_jax import RNLNClassifier
from rnln_jax.estimation.explain.metrics import auc
from rnln_jax.files.dataset import Roles, read_dataset
from rnln_jax.files.labels import known_by_list

TABLE = flags.DEFINE_string("table", None, "The table file.", required=True)
ID = flags.DEFINE_string("id", None, "Its id column.", required=True)
EARLIER = flags.DEFINE_string("earlier", None, "The ids known at first.", required=True)
LATER = flags.DEFINE_string("later", None, "The ids known later.", required=True)


def main(_: list[str]) -> None:
    logging.set_verbosity(logging.WARNING)
    data = read_dataset(Path(TABLE.value), Roles(positives=EARLIER.value, id=ID.value))
    unlabeled = ~data.known
    found = known_by_list(data.ids, Path(LATER.value))[0][unlabeled]
    model = RNLNClassifier(random_state=0).fit(data.features, data.known)
    count, ceiling, if_random = (
        round(share * unlabeled.sum())
        for share in (
            model.hidden_share_,
            model.hidden_share_interval_[1],
            model.if_random_.hidden_share_interval[1],
        )
    )
    print(f"{model.verdict_}: about {count} hidden, at most {ceiling} ({if_random} if random)")
    print(f"Bias columns: {model.bias_.columns}")
    print(f"Found later: {found.sum()}, with AUC {auc(model.posterior_[unlabeled], found):.3f}")


if __name__ == "__main__":
    app.run(main)
