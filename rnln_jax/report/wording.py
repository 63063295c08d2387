"""What is said for each kind of answer. The console, the page and the figures all read this."""

import math
from typing import NamedTuple

from rnln_jax.results.answer import ASSUMPTIONS
from rnln_jax.results.model import Model
from rnln_jax.words import percent

ASSUMED = "Any estimate rests on two assumptions. " + " ".join(ASSUMPTIONS)

IN_SAMPLE_CAUTION = (
    "This is the paper's in-sample curve. A flexible network fits every theta11 above the "
    "true one about equally well, so its highest point is not an estimate. Use rnln fit for that."
)


class Wording(NamedTuple):
    """The phrases for one kind of answer. `wording` fills in their numbers.

    Attributes:
        headline, basis: The count, and what it rests on.
        caveat: Follows whatever depends on the count: posteriors, q-values and measures.
        rate, profile: How to read the figures of the label rate and of the likelihood.
        mark: What those figures call the estimate.
        interval: What the page writes under each share.
        no_list: Why there is no ranked list, if there is none.
    """

    headline: str
    basis: str
    caveat: str
    rate: str
    profile: str
    mark: str = "Estimate"
    interval: str = "95% interval {low} to {high}"
    no_list: str = ""


_WORDINGS = {
    "estimated": Wording(
        headline="About {count} of the {unlabeled} unlabeled rows are positive",
        basis="The 95% interval is {fewest} to {most} rows. The share of known rows levels off "
        "at the top of the ranking, and the estimate rests on that plateau. {shares}",
        caveat="",
        rate="It levels off where every row is positive, and that plateau is θ₁₁.",
        profile="The estimate averages over many curves, so it need not lie at the very peak.",
    ),
    "upper_bound": Wording(
        headline="At most {most} of the {unlabeled} unlabeled rows are positive",
        basis="That ceiling is the upper end of the 95% interval. The share of known rows is "
        "still climbing at the top of the ranking, so the data set no lower limit. If nearly "
        "all of the best rows are positive, the count is about {count}.",
        caveat="These numbers are the best case: they need most of the best rows to be positive.",
        rate="It is still climbing at the top, so θ₁₁ may be anything from the top rate to 1.",
        profile="With no plateau, any fall toward θ₁₁ = 1 comes from the shapes that are allowed.",
        mark="Best case",
    ),
    "no_signal": Wording(
        headline="The data cannot tell how many of the unlabeled rows are positive",
        basis="More known rows or other features may help.",
        caveat="There is no signal, so the model cannot tell which rows are positive.",
        rate="It is not clearly higher at the top, so the ranking cannot be trusted.",
        profile="There is no signal, so its highest point is not an estimate.",
        interval="anything from {low} to {high}",
        no_list="the features do not tell known rows from the rest (p = {p_value:.2g})",
    ),
    "given": Wording(
        headline="If θ₁₁ is as given, about {count} of the {unlabeled} unlabeled rows are positive",
        basis="The 95% interval is {fewest} to {most} rows, with theta11 fixed at {theta11:.3g}. "
        "{shares}",
        caveat="",
        rate="If the given θ₁₁ is right, the rate does not rise above it.",
        profile="θ₁₁ was given, so the answer does not rest on this curve.",
        mark="Given",
    ),
    "paper": Wording(
        headline="By the paper's recipe, {count} of the {unlabeled} unlabeled rows are positive",
        basis="That recipe has no test for signal and no interval. Unless it is given theta11, "
        "it overstates it, so the true number is likely to be larger. {shares}",
        caveat="These numbers are too hopeful: the network was trained on the rows of the fit.",
        rate="The network was trained on these same rows, which inflates the rate at the top.",
        profile="Overfitting tilts it toward θ₁₁ = 1, so its highest point is not an estimate.",
        mark="The paper's recipe",
        interval="no interval",
    ),
}


def wording(model: Model) -> Wording:
    """The phrases for a model's answer. ``interval`` still has ``{low}`` and ``{high}``."""
    answer, unlabeled = model.answer, model.answer.rows - model.answer.known
    words = _WORDINGS[answer.verdict]
    if model.settings.method == "paper":
        words = _WORDINGS["paper"]
    elif answer.fixed_theta11:
        words = _WORDINGS["given"]._replace(caveat=words.caveat, no_list=words.no_list)
    fewest, most = (share * unlabeled for share in answer.hidden_share_interval)
    numbers = {
        "count": f"{answer.hidden_share * unlabeled:,.0f}",
        "fewest": f"{math.floor(fewest + 1e-6):,}",
        "most": f"{math.ceil(most - 1e-6):,}",
        "unlabeled": f"{unlabeled:,}",
        "theta11": answer.theta11,
        "p_value": answer.p_value,
        "shares": f"So {percent(answer.hidden_share)} of the unlabeled rows and "
        f"{percent(answer.prior)} of all rows are positive, and {percent(answer.theta11)} of the "
        "positives are known (theta11).",
    }
    return Wording(*(text.format(low="{low}", high="{high}", **numbers) for text in words))
