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

_FIGURES: dict[str, Share] = {"6": "theta11", "7": "hidden_share"}
_DEPTH = 25
"""How far below its peak the held-out curve is shown. Its left end is hundreds lower."""


def _peak(profile: pd.DataFrame) -> pd.Series:
    return profile.loc[profile["log_likelihood"].idxmax()]


def _mark(axes: Axes, title: str, profile: pd.DataFrame, against: Share, truth: float) -> None:
    peak = _peak(profile)
    label = f"Peak: {peak[against]:.3g}"
    axes.plot(peak[against], peak["log_likelihood"], "o", color=BLUE, mec="black", label=label)
    if not np.isnan(truth):
        axes.axvline(truth, color="black", linewidth=1, label=f"Planted truth: {truth:.3g}")
    axes.set(title=title, xlim=(-0.02, 1.02))
    axes.legend(loc="best", fontsize=9, framealpha=0.9)


def likelihood(study: Study) -> None:
    thetas = np.linspace(0.01, 0.99, THETAS.value)
    in_sample = profile_likelihood(study.features, study.known, thetas, random_state=study.seed)
    model = study.model("crossfit")
    plain = replace(model.model_, answer=model.if_random_)  # as the curve, it assumes no bias
    for number, against in _FIGURES.items():
        figure, (left, right) = study.panels(f"Figure {number}", 2)
        draw_profile(left, in_sample, against)
        _mark(left, "The paper's curve: in sample", in_sample, against, study.planted[against])

        estimate, interval = (getattr(plain.answer, against + end) for end in ("", "_interval"))
        draw_profile(right, model.profile_, against, estimate, interval, wording(plain).mark)
        title = f"The default's curve: held out (verdict: {plain.answer.verdict})"
        _mark(right, title, model.profile_, against, study.planted[against])
        top = model.profile_["log_likelihood"].max()
        right.set_ylim(top - _DEPTH, top + 2)
        save(figure, f"figure{number}")

    curves = {"in sample": in_sample, "held out": model.profile_}
    study.write("figures6and7", pd.concat(curves, names=["curve"]).reset_index(0), show=False)
    answers = {
        "Planted truth": study.planted,
        **{f"Peak, {name}": _peak(curve)[[*study.planted]] for name, curve in curves.items()},
        "The paper's recipe": {
            name: getattr(study.model("paper"), f"{name}_") for name in study.planted
        },
        "The default": estimates(model),
    }
    lines = [{"answer": name, **numbers} for name, numbers in answers.items()]
    study.write("estimates", pd.DataFrame(lines))


if __name__ == "__main__":
    run(likelihood)
