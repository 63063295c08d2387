"""``rnln sweep``."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from rnln_jax.commands.console import Output, note, progress_bar, say, stem
from rnln_jax.errors import InputError
from rnln_jax.files.dataset import Roles, read_dataset
from rnln_jax.files.outputs import staged, write_tsv
from rnln_jax.likelihood import profile_likelihood
from rnln_jax.report import plots, wording
from rnln_jax.report.drawing import images_of
from rnln_jax.report.figures import Plot

_FIGURES: dict[str, plots.Share] = {"figure6": "theta11", "figure7": "hidden_share"}
SWEEP_FILES = (
    "profile.tsv",
    *(f"figures/{name}.{kind}" for name in _FIGURES for kind in ("png", "pdf")),
)
_MAX_THETAS = 100_000


def _theta_grid(text: str) -> np.ndarray:
    try:
        start, stop, count = text.split(":")
        if 0 < float(start) <= float(stop) <= 1 and 0 < int(count) <= _MAX_THETAS:
            return np.linspace(float(start), float(stop), int(count))
    except ValueError:
        pass
    raise InputError(
        f"--thetas={text} must be START:STOP:COUNT, with 0 < START <= STOP <= 1 "
        f"and a COUNT from 1 to {_MAX_THETAS:,}."
    )


def sweep(
    table: Path,
    *,
    out: Output,
    seed: int,
    network: str | None,
    strands: str,
    thetas: str,
    **columns: Any,
) -> None:
    """Draw the paper's in-sample likelihood against θ₁₁ and against the hidden share."""
    grid = _theta_grid(thetas)
    folder = out.claim(f"{stem(table)}_sweep", SWEEP_FILES, table, columns["positives"])
    data = read_dataset(table, Roles(**columns))
    note(data.notes)
    with progress_bar() as progress:
        profile = profile_likelihood(
            data.features,
            data.known,
            grid,
            network=network,
            sequence=data.sequence,
            strands=strands,
            random_state=seed,
            progress=progress,
        )
    with staged(folder, SWEEP_FILES) as scratch:
        write_tsv(profile, scratch / "profile.tsv")
        for name, against in _FIGURES.items():
            draw = partial(plots.draw_profile, profile=profile, against=against)
            plot = Plot(draw, plots.PROFILE_MARGIN, "In-sample likelihood")
            images_of(plot).save(scratch / "figures" / name)
    say([wording.IN_SAMPLE_CAUTION])
    print(f"\nResults are in {folder}")
