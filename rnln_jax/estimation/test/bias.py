"""Choose which causes of bias to correct for, and turn them into an offset for each row."""

from collections.abc import Hashable, Sequence

import numpy as np
from scipy import special

from rnln_jax.data.sample import Sample
from rnln_jax.errors import InputError
from rnln_jax.estimation.rank.ranking import Correction
from rnln_jax.estimation.test.search import Cause, Search, joined, nearest
from rnln_jax.results.answer import Bias
from rnln_jax.scheduling.chunks import in_threads

CORRECTED_BELOW = 0.1
"""The p-value under which a bias is corrected. A needless correction costs little."""

_TESTED_COLUMNS = 5
_MOST_FOUND = 3
_KINDS = (4, 10)
_KINDS_SHARE = 0.25
"""The part of the test's error rate that goes to the kinds."""


def can_search(sample: Sample) -> bool:
    """Bare sequences and images have no columns to look in."""
    return sample.x.ndim == 2 and any(column.width for column in sample.encoder.by_column().columns)


def named_columns(sample: Sample, names: Sequence[Hashable]) -> tuple[int, ...]:
    """The positions of the columns that the user gave as ``bias``."""
    labels, found = sample.columns.tolist(), []
    for name in names:
        if labels.count(name) != 1 and not (isinstance(name, int) and 0 <= name < len(labels)):
            raise InputError(
                f"X must have one column {name!r} for bias. Its first are {labels[:8]}."
            )
        found.append(labels.index(name) if name in labels else int(str(name)))
        if not sample.encoder.by_column().columns[found[-1]].width:
            raise InputError(
                f"Column {name!r} cannot be a bias column: it is the sequence, or is constant, "
                "or no category in it repeats."
            )
    return tuple(found)


def find_causes(
    search: Search, named: tuple[int, ...], look: bool, rng: np.random.Generator
) -> tuple[float, Cause]:
    """Test the ``named`` columns and, if told to ``look``, the others and the kinds.

    Returns:
        The p-value of "the known rows are a random sample", and all that is to be corrected for.
    """
    others = [column for column in search.suspects() if column not in named and look]
    single = [Cause((c,)) for c in others[:_TESTED_COLUMNS]] + (search.blanks() if others else [])
    # Each cause, and its Bonferroni factor
    tests = [(cause, len(others) / (1 - _KINDS_SHARE)) for cause in single]
    tests += [(search.kinds(count, rng), len(_KINDS) / _KINDS_SHARE) for count in _KINDS if look]
    tests += [(Cause(named), 1)] * bool(named)
    designs = [search.design(cause) for cause, _ in tests]  # hosts must score in one order

    def corrected_p_value(index: int) -> float:
        (cause, factor), (gain, beta, _) = tests[index], search.fit(designs[index])
        freedom = max(len(beta) - (cause.centres is not None), 1)
        return factor * special.chdtrc(freedom, max(2 * gain, 0))

    with in_threads(corrected_p_value, range(len(tests))) as results:
        p_values = np.array(list(results))
    found = [tests[n][0] for n in np.argsort(p_values) if p_values[n] < CORRECTED_BELOW]
    columns = [c for cause in found for c in cause.columns if c not in named][:_MOST_FOUND]
    blanks = tuple(c for cause in found for c in cause.blanks)
    # Clusters also split along a bias column, so they count only if they explain the most.
    cause = Cause((*named, *columns), blanks, found[0].centres if found else None)
    return min(float(p_values.min()) * (1 + bool(named and look)), 1.0), cause


def measure(search: Search, cause: Cause) -> tuple[Bias, Correction]:
    """The strength of each column's bias, and what it all does to each row's θ₁₁."""
    sample, inputs = search.sample, search.inputs(cause)
    own, (_, beta, theta11) = joined(inputs), search.fit(search.design(cause))
    on_plain = np.zeros((1, sample.x.shape[1]), "f4")
    on_plain[0, own] = beta[: len(own)]
    parts = [search.plain[:, each] @ on_plain[0, each] for each in inputs.values()]
    # A value that only known rows have may be rare in the table, and still matter.
    ends = [[np.quantile(p[rows], [0.025, 0.975]) for rows in (search.z, ~search.z)] for p in parts]
    ratios = tuple(float(np.exp(np.ptp(each))) for each in ends)
    search.encoder.whiten(on_plain, -1)  # the matrix is symmetric, so this serves the whitened x
    offset = (sample.x @ on_plain[0]).astype(float)
    if cause.centres is not None:
        offset += beta[len(own) :][nearest(sample.x, cause.centres)]
    # Centred so that the θ₁₁ of an offset of 0 is the share of all positives that are known.
    offset += special.logsumexp(-offset[sample.z], b=1 / sample.known)
    names = tuple(sample.columns[list(inputs)].tolist())
    blanks = tuple(sample.columns[[c for c in cause.blanks if c not in cause.columns]].tolist())
    bias = Bias(np.nan, names, ratios, cause.centres is not None, blanks)
    return bias, Correction(offset, theta11)
