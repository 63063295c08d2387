"""The held-out likelihood at each θ₁₁: the default method's Figures 6 and 7."""

import numpy as np
import pandas as pd
from scipy import special

from rnln_jax.estimation.curve.peak import Design, maximise, start_at
from rnln_jax.results.answer import hidden_share_of
from rnln_jax.results.bins import Bins

_THETAS = 200
_STRIDE = 12
_STARTS = (0, 0), (0, 1.5), (0.5, -1), (1, 2)


def held_out_profile(bins: Bins) -> pd.DataFrame:
    """The columns of ``profile.tsv``: the likeliest curve's fit, for one θ₁₁ in all rows."""
    rows = bins.known + bins.unlabeled
    known_share = bins.known.sum() / rows.sum()
    thetas = np.geomspace(known_share, 1, _THETAS)
    log_odds = special.logit(np.minimum(thetas, 1 - 1e-6))[:, None] + 0 * rows
    fixed = np.zeros((_THETAS, 0, len(rows)), "f4")
    design = Design(
        bins.position + 0 * log_odds, log_odds, fixed, fixed, bins.known, bins.unlabeled
    )
    # A sharp curve would have its midpoint where the rows above hold all the positives.
    middle = np.interp(
        1 - known_share / thetas, (rows.cumsum() - rows / 2) / rows.sum(), bins.position
    )
    # Search widely at a few values of θ₁₁, and start the others from the peaks on either side.
    few = np.arange(0, _THETAS + _STRIDE, _STRIDE).clip(max=_THETAS - 1)
    starts = [start_at(design, middle + lead, slope)[few] for lead, slope in _STARTS]
    peaks, below = maximise(design.only(few), *starts)[1], np.arange(_THETAS) // _STRIDE
    others = [np.roll(peaks, shift, axis=0) for shift in (0, 1, -1, -3, -6)]
    peaks = maximise(design.only(few), *others)[1]
    nearby = peaks[below], peaks[below + 1]
    return pd.DataFrame(
        {
            "theta11": thetas,
            "hidden_share": hidden_share_of(known_share / thetas, known_share),
            "log_likelihood": maximise(design, *nearby)[0],
        }
    )
