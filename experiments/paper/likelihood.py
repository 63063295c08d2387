"""Figures 6 and 7: the likelihood against θ₁₁ and the hidden share, in sample and held out."""

from dataclasses import replace

import numpy as np
import pandas as pd
from absl import flags
from matplotlib.axes import Axes

from experiments.paper.study import Study, estimates, run, save
from rnln_jax import profile_likelihood
from rnln_jax.report.figures import BLUE
from rnln_jax.report.plots import Share, draw_profile
from rnln_jax.report.wording import wording

THETAS = flags.DEFINE_integer("thetas", 99, "Values of θ₁₁ from 0.01 to 0.99.", lower_bound=2)
NETWORKS = flags.DEFINE_list(
    "networks", "8-5,logistic,8-5-sigmoid", "For the in-sample curve. The first two are drawn."
)

_FIGURES: dict[str, Share] = {"6": "theta11", "7": "hidden_share"}
_DEPTH = 15
"""How far below its right half a curve is shown. Its left end can be hundreds lower."""


def in_sample(study: Study, known: np.ndarray, network: str) -> pd.DataFrame:
    thetas = np.linspace(0.01, 0.99, THETAS.value)
    return profile_likelihood(
        study.features, known, thetas, network=network, random_state=study.seed
    )


def peak(profile: pd.DataFrame) -> pd.Series:
    return profile.loc[profile["log_likelihood"].idxmax()]


def _mark(axes: Axes, title: str, profile: pd.DataFrame, against: Share, truth: float) -> None:
    place, top = peak(profile)[[against, "log_likelihood"]]
    label = f"Peak: {place:.3g}"
    axes.plot(place, top, "o", color=BLUE, mec="black", label=label)
    if not np.isnan(truth):
        axes.axvline(truth, color="black", linewidth=1, label=f"Planted truth: {truth:.3g}")
    bottom = profile.query("theta11 >= 0.5")["log_likelihood"].min() - _DEPTH
    axes.set(title=title, xlim=(-0.02, 1.02), ylim=(bottom, top + (top - bottom) / 10))
    axes.legend(loc="best", fontsize=9, framealpha=0.9)


def likelihood(study: Study) -> None:
    curves = {network: in_sample(study, study.known, network) for network in NETWORKS.value}
    drawn, model = NETWORKS.value[:2], study.model("crossfit")
    plain = replace(model.model_, answer=model.if_random_)  # as the curve, it assumes no bias
    for number, against in _FIGURES.items():
        figure, (*left, right) = study.panels(f"Figure {number}", len(drawn) + 1, width=4.2)
        for axes, network in zip(left, drawn, strict=True):
            title = "In sample: " + ("the paper's 8-5 ReLU" if network == "8-5" else network)
            draw_profile(axes, curves[network], against)
            _mark(axes, title, curves[network], against, study.planted[against])

        estimate, interval = (getattr(plain.answer, against + end) for end in ("", "_interval"))
        draw_profile(right, model.profile_, against, estimate, interval, wording(plain).mark)
        title = f"Held out: the default ({plain.answer.verdict})"
        _mark(right, title, model.profile_, against, study.planted[against])
        save(figure, f"figure{number}")

    curves["held out"] = model.profile_
    study.write("figures6and7", pd.concat(curves, names=["curve"]).reset_index(0), show=False)
    answers = {
        "Planted truth": study.planted,
        **{f"Peak, {name}": peak(curve)[[*study.planted]] for name, curve in curves.items()},
        "The paper's recipe": {
            name: getattr(study.model("paper"), f"{name}_") for name in study.planted
        },
        "The default": estimates(model),
    }
    lines = [{"answer": name, **numbers} for name, numbers in answers.items()]
    study.write("estimates", pd.DataFrame(lines))


if __name__ == "__main__":
    run(likelihood)
