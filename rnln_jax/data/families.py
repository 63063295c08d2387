"""Find families of rows that share their label, where the user named no groups.

Rows that are alike often have the same class, and so are known about equally often. Relatives
differ from them in that a known row's own relatives are known far more often than the rows that
are next most like it.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Float
from scipy import sparse

from rnln_jax.data.groups import Groups, number_groups
from rnln_jax.data.leaks import Known, as_values
from rnln_jax.words import shorten

_FEWEST_FAMILIES = 10
"""With a known row. Fewer could as well be kinds of row."""

_CONTRAST, _STANDARD_ERRORS = 0.2, 5.0
"""Relatives must be known more often than others by this share, and beyond any doubt."""

_SHARED = 0.8
"""A feature's categories may rightly differ in class, so in a family they must be this alike."""

_LARGEST = 0.1
"""As a share of the rows."""

_MARGIN = 1.4
"""Rows up to this many radii away may be relatives or not, so they are left out of the contrast."""

_QUERIES, _DISTANCES, _NEIGHBOURS, _NEXT, _LINKS = 256, 50_000_000, 128, 3, 8


class Families(NamedTuple):
    """Groups of rows, and a sentence that says how they were found."""

    groups: Groups
    note: str


def _evidence(excess: Float[np.ndarray, " families"], least: float = _CONTRAST) -> float:
    """The sum of how much more often relatives are known than others, or 0 if that is unclear."""
    if len(excess) < _FEWEST_FAMILIES or excess.mean() < least:
        return 0.0
    error = np.sqrt((excess.var() + 1 / len(excess)) / len(excess))
    return float(excess.sum()) * (excess.mean() > _STANDARD_ERRORS * error)


def _of_column(cells: pd.Series, z: Known, is_feature: bool) -> float:
    """The evidence that rows with one value are relatives."""
    values, ordered = as_values(cells)
    of_known = np.sort(values[z])
    if np.count_nonzero(of_known[1:] == of_known[:-1]) < _FEWEST_FAMILIES / 2:
        return 0.0
    if np.count_nonzero(values == of_known[len(of_known) // 2]) > _LARGEST * len(z):
        return 0.0  # as below, but without a sort
    filled = ~np.isnan(values)
    codes = np.unique(values[filled], return_inverse=True)[1]
    known, rows = np.bincount(codes, z[filled]), np.bincount(codes)
    held = (known > 0) & (rows > 1)
    if held.sum() < _FEWEST_FAMILIES or rows.max() > _LARGEST * len(z):
        return 0.0
    relatives = ((known - 1) / np.maximum(rows - 1, 1))[held]
    # A family counts for its known rows, but no large one for all the evidence.
    weight = np.minimum(known[held], 10) / np.minimum(known[held], 10).mean()
    if is_feature and ordered:  # the next smaller and larger values have about the same class
        rate = np.pad(known / rows, 1, "reflect")
        return _evidence(weight * (relatives - (rate[:-2] + rate[2:])[held] / 2))
    if is_feature and (z.mean() > 0.5 or np.average(relatives, weights=weight) < _SHARED):
        return 0.0
    # To group by a column that is no feature loses nothing, so less will do.
    return _evidence(weight * (relatives - z.mean()), min(_CONTRAST, z.mean()))


def _neighbours(x: Float[np.ndarray, "rows inputs"], z: Known) -> tuple[np.ndarray, np.ndarray]:
    """For some known rows, the distances to the nearest other rows in order, and their labels."""
    count = np.clip(_DISTANCES // len(z), _QUERIES // 4, _QUERIES)
    queries = np.random.default_rng(0).permutation(np.flatnonzero(z))[:count]
    size, kept = np.einsum("ij,ij->i", x, x), min(_NEIGHBOURS, len(z) // 4)
    distances, labels = np.empty((2, len(queries), kept))
    for block in np.array_split(np.arange(len(queries)), 1 + len(queries) * len(z) // 2**23):
        for line, far in zip(block, size - 2 * x[queries[block]] @ x.T, strict=True):
            far[queries[line]] = np.inf
            # The least of a part of the rows limit the search among all.
            part = far[:: max(len(z) // 2**15, 1)]
            near = np.flatnonzero(far <= np.partition(part, kept)[kept])
            near = near[np.argsort(far[near], kind="stable")[:kept]]
            distances[line], labels[line] = far[near] + size[queries[line]], z[near]
    return np.sqrt(np.maximum(distances, 0)), labels


def _radius(x: Float[np.ndarray, "rows inputs"], z: Known) -> float:
    """The distance within which rows are relatives, or 0."""
    distances, labels = _neighbours(x, z)
    if not distances.size:
        return 0.0
    totals = np.pad(labels.cumsum(axis=1), ((0, 0), (1, 0)))

    def evidence(radius: float) -> float:
        inside, past = ((distances <= r).sum(axis=1) for r in (radius, _MARGIN * radius))
        lines = np.flatnonzero((inside > 0) & (past + _NEXT <= distances.shape[1]))
        inside, past = inside[lines], past[lines]
        beyond = totals[lines, past + _NEXT] - totals[lines, past]
        return _evidence(totals[lines, inside] / inside - beyond / _NEXT, 2 * _CONTRAST)

    radii = np.geomspace(1e-3, 1, 60) * (np.median(distances[:, -1]) or 1)
    found = np.array([evidence(radius) for radius in radii])
    # Every radius in the gap between families does about as well, and the middle is safest.
    return float(np.median(radii[found >= 0.9 * found.max()])) if found.any() else 0.0


def _near_copies(x: Float[np.ndarray, "rows inputs"], radius: float) -> Groups:
    """Chains of rows within the radius. It shrinks until no chain runs through the table."""
    from scipy.sparse import csgraph
    from sklearn.neighbors import NearestNeighbors  # slow to import, and seldom needed

    distinct, row = np.unique(x, axis=0, return_inverse=True)
    search = NearestNeighbors(n_neighbors=min(_LINKS, len(distinct)), n_jobs=-1).fit(distinct)
    distances, others = search.kneighbors(distinct)
    while True:
        own, link = np.nonzero(distances <= radius)
        graph = sparse.coo_array((np.ones(len(own)), (own, others[own, link])), (len(others),) * 2)
        groups = csgraph.connected_components(graph, directed=False)[1]
        if np.bincount(groups).max() <= max(len(groups) / 50, _NEIGHBOURS):
            return groups[row]
        radius *= 0.9


def find_families(
    table: pd.DataFrame,
    identifiers: pd.DataFrame,
    x: Float[np.ndarray, "rows inputs"] | None,
    z: Known,
) -> Families | None:
    """From the column whose repeated values best share labels, or else from near copies.

    Args:
        identifiers: Columns that are not features, but may name a family.
        x: The rows as points, if distances between them mean something.
    """
    columns = [(cells, False) for _, cells in identifiers.items()]
    columns += [(cells, True) for _, cells in table.items()]
    evidence = [_of_column(cells, z, is_feature) for cells, is_feature in columns]
    if any(evidence):
        cells = columns[int(np.argmax(evidence))][0]
        groups = number_groups(as_values(cells)[0])
        how = f"Rows with the same {shorten(cells.name, 60)!r}"
    elif x is not None and (radius := _radius(x, z)):
        groups, how = _near_copies(x, radius), "Rows that are near copies of each other"
    else:
        return None
    return Families(
        groups,
        f"{how} tend to be known together, so they were taken for related, and each of the "
        f"{groups.max() + 1:,} families was kept in one fold. To choose the families, use --group.",
    )
