"""``rnln validate``."""

import json
from pathlib import Path

from rnln_jax.commands.console import Output, note, say
from rnln_jax.estimation import later_finds
from rnln_jax.files.labels import match_positives
from rnln_jax.files.outputs import staged, write_tsv
from rnln_jax.files.runs import read_run
from rnln_jax.report.drawing import images_of
from rnln_jax.report.validation import describe, recovery_plot

_UNMATCHED = "unmatched_finds.tsv"
VALIDATION_FILES = "validation.json", _UNMATCHED, "recovery.png", "recovery.pdf", "recovery.tsv"


def validate(run: Path, finds: Path, *, out: Output, seed: int) -> None:
    """Judge a finished fit by the positives found since. The seed has no effect."""
    folder = out.claim(f"{run.resolve().name}_validation", VALIDATION_FILES, finds)
    ids, rows, summary = read_run(run)
    match = match_positives(ids, finds)
    note(match.notes)
    judged = later_finds.validate(rows, match.found, summary["hidden_share_interval"][1])
    content, plot = describe(judged, match.notes), recovery_plot(judged)
    if summary.get("simulated"):
        content["answer"].insert(0, "The data are simulated.")
        plot = plot._replace(remark="Simulated data")
    with staged(folder, VALIDATION_FILES) as scratch:
        (scratch / "validation.json").write_text(json.dumps(content, indent=2) + "\n")
        images_of(plot).save(scratch / "recovery")
        write_tsv(judged.recovery, scratch / "recovery.tsv")
        if len(match.unmatched):
            write_tsv(match.unmatched, scratch / _UNMATCHED)
    say(content["answer"])
    print(f"\nResults are in {folder}")
