"""What is said for each kind of answer. The console, the page and the figures all read this."""

import math
from dataclasses import replace
from typing import NamedTuple

from rnln_jax.results.model import Model
from rnln_jax.words import p_text, percent, shorten

IN_SAMPLE_CAUTION = (
    "This is the paper's in-sample curve. A flexible network fits every theta11 above the "
    "true one about equally well, so its highest point is not an estimate. It also takes the "
    "known rows for a random sample of the positives. Use rnln fit for an estimate."
)


class Wording(NamedTuple):
    """The phrases for one kind of answer. `wording` fills in their numbers.

    Attributes:
        verdict, advice: The verdict in plain words, and what to do next.
        headline, basis: The count, and what it rests on.
        caveat: Follows whatever depends on the count: posteriors, q-values and measures.
        rate, profile: How to read the figures of the label rate and of the likelihood.
        mark: What those figures call the estimate.
        interval: What the page writes under each share.
        no_list: Why there is no ranked list, if there is none.
    """

    verdict: str
    advice: str
    headline: str
    basis: str
    caveat: str
    rate: str
    profile: str
    mark: str = "Estimate"
    interval: str = "95% interval {low} to {high}"
    no_list: str = ""


_CHECK = "check the first rows of to_check.tsv at the bench, and fit again with --checked."

_WORDINGS = {
    "estimated": Wording(
        verdict="An estimate",
        advice="Quote the count with its interval, {fewest} to {most} rows, and choose a list of "
        f"candidates below. If that interval is too wide for you, {_CHECK}",
        headline="About {count} of the {unlabeled} unlabeled rows are positive",
        basis="The 95% interval is {fewest} to {most} rows. The share of known rows levels off "
        "at the top of the ranking, and the estimate rests on that plateau. {shares}",
        caveat="",
        rate="It levels off where every row is positive. The line is θ₁₁ over all positives.",
        profile="The estimate averages over many curves, so it need not lie at the very peak.",
    ),
    "upper_bound": Wording(
        verdict="Only a ceiling",
        advice="Quote the count as a ceiling. Follow up candidates from the top of the list, but "
        f"expect more false leads than it shows. To get a lower limit too, {_CHECK}",
        headline="At most {most} of the {unlabeled} unlabeled rows are positive",
        basis="That ceiling is the upper end of the 95% interval, and holds if {condition}. The "
        "share of known rows is still climbing at the top of the ranking, so the data set no "
        "lower limit. If most of the best rows are positive, the count is about {count}.",
        caveat="The chances are the best case: they hold if most of the best rows are positive.",
        rate="It is still climbing at the top, so θ₁₁ may be anything from the top rate to 1.",
        profile="With no plateau, any fall toward θ₁₁ = 1 comes from the shapes that are allowed.",
        mark="Best guess",
    ),
    "cut_off": Wording(
        verdict="A ranking, but no count",
        advice=f"Use the order of the candidates, and quote no count. To get one, {_CHECK}",
        headline="The data give no ceiling on how many of the unlabeled rows are positive",
        basis="Nearly all of the top rows are already known, and the share then fades. That is "
        "what you get if the known rows are simply the strongest positives, and then any number "
        "of weaker ones may be hidden. If {condition}, the count is about {count}.",
        caveat="The chances are only a guide, because the count is not known.",
        rate="It starts near 1 and fades, as if the known rows were the strongest positives.",
        profile="The answer does not rest on this curve.",
        mark="Guess",
        interval="anything from {low} to {high}",
    ),
    "no_signal": Wording(
        verdict="No answer",
        advice="Follow up no row on the strength of this fit. Add known rows "
        "(it takes about 15 at the least), or columns that set positives apart, and fit again.",
        headline="The data cannot tell how many of the unlabeled rows are positive",
        basis="More known rows or other features may help.",
        caveat="There is no signal, so the model cannot tell which rows are positive.",
        rate="It is not clearly higher at the top, so the ranking cannot be trusted.",
        profile="There is no signal, so its highest point is not an estimate.",
        interval="anything from {low} to {high}",
        no_list="{features} do not tell known rows from the rest (p = {p_value:.2g})",
    ),
    "given": Wording(
        verdict="A count from the share that you gave",
        advice="Quote the count together with the share of known positives that you gave, since "
        "it is only as good as that share. Then choose a list of candidates below.",
        headline="If {theta11:.1%} of the positives are known, as given, about {count} of the "
        "{unlabeled} unlabeled rows are positive",
        basis="The 95% interval is {fewest} to {most} rows, with the share of positives that are "
        "known (theta11) fixed at {theta11:.3g}. {shares}",
        caveat="",
        rate="If the given θ₁₁ is right, the rate does not rise above it.",
        profile="θ₁₁ was given, so the answer does not rest on this curve.",
        mark="Given",
    ),
    "paper": Wording(
        verdict="The paper's recipe",
        advice="Use this only to compare with the paper. For a count with an interval, and "
        "chances that you can trust, fit again without --method=paper.",
        headline="By the paper's recipe, {count} of the {unlabeled} unlabeled rows are positive",
        basis="That recipe has no test for signal and no interval. Unless it is given the "
        "share of positives that are known (theta11), it overstates it, so the true number is "
        "likely to be larger. {shares}",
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
    words = _WORDINGS["cut_off" if answer.bias.cut_off else answer.verdict]
    if model.settings.method == "paper":
        words = _WORDINGS["paper"]
    elif answer.fixed_theta11:
        given = _WORDINGS["given"]._replace(caveat=words.caveat, no_list=words.no_list)
        words = given._replace(advice=words.advice) if words.no_list else given
    fewest, most = (share * unlabeled for share in answer.hidden_share_interval)
    numbers = {
        "count": f"{answer.hidden_share * unlabeled:,.0f}",
        "fewest": f"{math.floor(fewest + 1e-6):,}",
        "most": f"{math.ceil(most - 1e-6):,}",
        "unlabeled": f"{unlabeled:,}",
        "theta11": answer.theta11,
        "condition": model.assumptions[0][:-1].lower(),
        "features": "apart from the bias, " * bool(answer.bias.ratios or answer.bias.kinds)
        + "the features",
        "p_value": answer.p_value,
        "shares": f"So {percent(answer.hidden_share)} of the unlabeled rows and "
        f"{percent(answer.prior)} of all rows are positive, and {percent(answer.theta11)} of the "
        "positives are known (theta11).",
    }
    return Wording(*(text.format(low="{low}", high="{high}", **numbers) for text in words))


def assumed(model: Model) -> str:
    return " ".join(["Any estimate rests on two assumptions.", *model.assumptions])


def examples(model: Model) -> tuple[str, str]:
    """For each of the model's assumptions, a case in which it fails."""
    if "random sample" in model.assumptions[0]:
        sample = "well-studied genes are found more often than obscure ones"
    else:
        ratio = 2 * model.settings.max_bias
        sample = f"strong effects get published {ratio:g} times as often as weak ones"
    return (
        f"For example, if {sample}, this fails and the count is too low.",
        "For example, if even the best-looking genes are positive only half the time, this fails "
        "and the count is double the truth.",
    )


def on_bias(model: Model) -> str:
    """What was found of bias, and the answer without any. Empty if none was allowed for."""
    if model.answer.if_random is None:
        return ""
    bias, plain = model.answer.bias, wording(replace(model, answer=model.if_random))
    causes = [
        ("whether {!r} is blank" if name in bias.blanks else "{!r}").format(shorten(name, 60))
        + f" (by a factor of about {ratio:.{int(ratio < 10)}f} in the odds)"
        for name, ratio in zip(bias.columns, bias.ratios, strict=True)
    ] + ["which kind of positive it is"] * bias.kinds
    found = "No column shows a clear bias in which positives are known"
    if causes:
        found = (
            f"The answer lets a positive's chance of being known depend on {' and '.join(causes)}"
        )
    elif math.isnan(bias.p_value):
        found = "There are no columns in which to look for bias"
    test = f" The test of a random sample gives {p_text(bias.p_value)}." * (bias.p_value >= 0)
    headline = plain.headline[0].lower() + plain.headline[1:]
    return f"{found}.{test} If the known rows are a random sample, {headline}."
