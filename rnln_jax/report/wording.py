"""What is said for each kind of answer. The console, the page and the figures all read this."""

import math
from dataclasses import replace
from typing import NamedTuple

from rnln_jax.messages import some
from rnln_jax.results.answer import Answer
from rnln_jax.results.model import Model
from rnln_jax.results.result import Result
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


_RATE_CHECKED = "The count rests on the checked rows, wherever this levels off."

_VARIANTS = {
    "leak": {
        "advice": "Leave {leaks} out, and fit again. This ranking may only repeat the label.",
        "basis": "Known rows can be told from the rest by {leaks} alone, which may have been made "
        "from the label. Hidden positives would then not look like the known ones, so any number "
        "of them may be hidden.",
    },
    "few_groups": {
        "advice": "Follow up no row on the strength of this fit. Pass smaller groups to --group, "
        "such as genes in place of chromosomes, or add rows from more groups, and fit again.",
        "basis": "The groups are too few or too uneven to test the ranking on rows that it has not "
        "seen: they are worth about {groups} of equal size. The features may not be at fault.",
        "no_list": "the groups are too few or too uneven to show a signal (p = {p_value:.2g})",
    },
    "checks_alone": {
        "verdict": "A count, but no ranking",
        "headline": _WORDINGS["estimated"].headline,
        "basis": "The 95% interval is {fewest} to {most} rows. It rests on the checks alone, as a "
        "random sample of the unlabeled rows: {checks}.",
        "interval": _WORDINGS["estimated"].interval,
    },
    "checks": {
        "basis": "The 95% interval is {fewest} to {most} rows. It rests mainly on the checks, "
        "which need neither assumption below: {checks}. {shares}",
        "rate": _RATE_CHECKED,
        "profile": "This curve leaves out the checked rows.",
    },
    "checks_mostly_no": {
        "basis": "That ceiling is the upper end of the 95% interval. It rests mainly on the "
        "checks: {checks}, which is too few to set a lower limit. The best guess is about {count}.",
        "rate": _RATE_CHECKED,
        "profile": "This curve leaves out the checked rows.",
    },
}
"""Phrases that take the place of a verdict's own, in some cases."""


def _variant(answer: Answer) -> dict[str, str]:
    if answer.checks_spread:
        return _VARIANTS["checks" if answer.verdict == "estimated" else "checks_mostly_no"]
    if answer.bias.cut_off and answer.bias.leaks:
        return _VARIANTS["leak"]
    groups = _VARIANTS["few_groups"] if answer.few_groups else {}
    alone = answer.verdict == "no_signal" and any(answer.checked) and not answer.fixed_theta11
    return groups | _VARIANTS["checks_alone"] if alone else groups


def _shares(answer: Answer) -> str:
    if answer.two_samples:
        return f"So {percent(answer.prior)} of the population that they came from is positive."
    return (
        f"So {percent(answer.hidden_share)} of the unlabeled rows and {percent(answer.prior)} of "
        f"all rows are positive, and {percent(answer.theta11)} of the positives are known "
        "(theta11)."
    )


def wording(model: Model) -> Wording:
    """The phrases for a model's answer. ``interval`` still has ``{low}`` and ``{high}``."""
    answer, unlabeled = model.answer, model.answer.rows - model.answer.known
    words = _WORDINGS["cut_off" if answer.bias.cut_off else answer.verdict]
    words = words._replace(**_variant(answer))
    if model.settings.method == "paper":
        words = _WORDINGS["paper"]
    elif answer.fixed_theta11:
        given = _WORDINGS["given"]._replace(caveat=words.caveat, no_list=words.no_list)
        words = given._replace(advice=words.advice) if words.no_list else given
    elif answer.two_samples and not words.no_list:
        rate = "Its height reflects the sizes of the two samples, and only its shape counts."
        words = words._replace(rate=rate, profile="The estimate need not lie at its peak.")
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
        "shares": _shares(answer),
        "checks": f"{answer.checked[0]:,} of {sum(answer.checked):,} checked rows proved positive",
        "leaks": some([shorten(name, 60) for name in answer.bias.leaks]),
        "groups": round(answer.few_groups or 0),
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
    """What was found of bias, and the answer without any. Empty if there is none to give."""
    if model.answer.if_random is None or _variant(model.answer) is _VARIANTS["leak"]:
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
    elif bias.few_levels:
        found = (
            "The ranking has only a few levels, so a bias cannot be told from rows that are "
            "seldom positive. The count takes them for such rows, and the interval allows for both"
        )
    elif math.isnan(bias.p_value):
        found = "There are no columns in which to look for bias"
    test = f" The test of a random sample gives {p_text(bias.p_value)}." * (bias.p_value >= 0)
    headline = plain.headline[0].lower() + plain.headline[1:]
    return f"{found}.{test} If the known rows are a random sample, {headline}."


def on_checks(result: Result) -> str:
    """What checks of a part of the ranking have settled, and what more would. It can be empty."""
    answer, sentences = result.model.answer, []
    settled = answer.checks_spread or answer.fixed_theta11 or answer.verdict == "no_signal"
    if any(answer.checked) and not settled:
        sentences.append(
            f"Of {sum(answer.checked):,} checked rows, {answer.checked[0]:,} proved positive. They "
            "correct the chances near them in the list, but cover too little of it to settle the "
            "count."
        )
    if result.widths and not answer.bias.cut_off:
        widths = ", ".join(f"{width:,.0f} rows after {n}" for n, width in result.widths.items())
        sentences.append(
            f"If you check the first rows of to_check.tsv, expect an interval as wide as {widths} "
            f"{'more ' * any(answer.checked)}checks. It will not lean on the two assumptions, so "
            "after a few checks it can be wider than this one."
        )
    return " ".join(sentences)
