"""Estimate how many unlabeled rows of a table are positive, which ones, and how sure that is.

Usage:
  rnln demo                   fit simulated introns, whose truth is known
  rnln fit TABLE LABELS       the estimate, the ranked candidates and a model
  rnln sweep TABLE LABELS     the paper's in-sample likelihood curve (Figures 6 and 7)
  rnln predict MODEL TABLE    score rows with a saved model
  rnln validate RUN LIST      judge a finished fit by the positives that were found later
  rnln patterns FOLDER        introns' presence in genomes; needs --orthogroups and --reference
  rnln features PATTERNS      the paper's 13 features of introns; needs --tree and --clades

LABELS is --label=COLUMN [--positive=VALUE], or --positives=FILE with --id=COLUMN.
If the known rows are a sample of their own, LABELS is --known=FILE.
TABLE can also be FASTA, with --positives or --known.
Flags can also come from --flagfile=FILE.
"""

import atexit
import contextlib
import gc
import importlib
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from absl import app, flags, logging

from rnln_jax import __version__
from rnln_jax.commands.failures import describe
from rnln_jax.commands.startup import configure_jax, outlive_readers
from rnln_jax.report.drawing import second_process

FLAGS = flags.FLAGS

flags.DEFINE_string("label", None, "The column that marks the known positives.")
flags.DEFINE_string("positive", None, "The label of a known positive, if not 1, yes or TRUE.")
flags.DEFINE_string("positives", None, "A file with the id of one known positive on each line.")
flags.DEFINE_string("known", None, "A second table or FASTA with the known rows: two samples.")
flags.DEFINE_bool("two_samples", False, "The known rows were drawn apart from the unlabeled ones.")
flags.DEFINE_string("checked", None, "A file of ids and yes or no: rows whose class you found out.")
flags.DEFINE_string("id", None, "The column that names the rows.")
flags.DEFINE_string("group", None, "Rows that share a value in this column stay in one fold.")
flags.DEFINE_list("drop", [], "Columns to leave out.")
flags.DEFINE_list("keep", [], "Columns to use although they look like ids, typos or the label.")
flags.DEFINE_list("categories", [], "Columns whose numbers are codes for categories.")
flags.DEFINE_list("missing", [], "More words that stand for a missing value.")
flags.DEFINE_integer("skip", None, "How many lines lie above the table's header.", 0)
flags.DEFINE_string("sheet", None, "The sheet of a workbook that holds the table.")
flags.DEFINE_string("sequence", None, "The column that holds DNA or RNA.")
flags.DEFINE_enum("strands", "both", ["both", "forward"], "forward suits introns and RNA.")
flags.DEFINE_float("theta11", None, "The share of positives that are known, if you know it.")
flags.DEFINE_list(
    "bias", [], "Columns that sway which positives become known, such as a count of papers."
)
flags.DEFINE_float(
    "max_bias",
    None,
    "How much likelier one kind of positive may be to be known than another, for reasons that "
    "the table does not show. Default 5. 1 vouches for a random sample.",
)
flags.DEFINE_enum("method", "crossfit", ["crossfit", "paper"], "How to estimate.")
flags.DEFINE_string(
    "network",
    None,
    "logistic, or hidden widths as in 8-5 or 64-32-tanh-dropout0.2. For sequences, a preset "
    "such as 1layer_64motif.",
)
flags.DEFINE_bool("importance", False, "Also write importance.tsv: which columns matter.")
flags.DEFINE_string("thetas", "0.01:0.99:99", "The sweep's START:STOP:COUNT, with STOP included.")
flags.DEFINE_string("orthogroups", None, "OrthoFinder's table of gene families.")
flags.DEFINE_string("reference", None, "The species whose introns are the rows.")
flags.DEFINE_string("alignments", None, "A folder of your own alignments, as ORTHOGROUP.faa.")
flags.DEFINE_string("elements", None, "A BED or GFF3 file. Introns that hold one are functional.")
flags.DEFINE_string("tree", None, "A Newick file with the tree of the species, dated if possible.")
flags.DEFINE_string("clades", None, "A table of species and clade.")
flags.DEFINE_string("positions", None, "A table of each site's id, position and cds_length.")
flags.DEFINE_string(
    "out", None, "The output folder, or file for predict and features. Default: after the input."
)
flags.DEFINE_bool("overwrite", False, "Replace the results of an earlier run.")
flags.DEFINE_integer("seed", 0, "The same seed gives the same files.", 0, 2**32 - 1)
flags.DEFINE_string("coordinator", None, "To share the work: the first host's ADDRESS:PORT.")
flags.DEFINE_integer("hosts", None, "How many hosts share the work.", 1)
flags.DEFINE_integer("host", None, "Which of them this is, from 0. Host 0 writes the results.", 0)
flags.DEFINE_bool("version", False, "Print the version.")

_FILE_FLAGS = ("missing", "skip", "sheet")
_ROLE_FLAGS = ("label", "positive", "positives", "id", "drop", "keep", "categories", "sequence")
_COLUMN_FLAGS = (*_FILE_FLAGS, *_ROLE_FLAGS, "strands")
_FIT_FLAGS = ("theta11", "max_bias", "method", "network", "importance")
_EVIDENCE_FLAGS = ("known", "two_samples", "checked")
_COMMANDS = {
    "demo": ((), _FIT_FLAGS),
    "fit": (("TABLE",), (*_COLUMN_FLAGS, *_FIT_FLAGS, "group", "bias", *_EVIDENCE_FLAGS)),
    "sweep": (("TABLE",), (*_COLUMN_FLAGS, "group", "network", "thetas")),
    "predict": (("MODEL", "TABLE"), (*_FILE_FLAGS, "id", "sequence")),
    "validate": (("RUN", "LIST"), ()),
    "patterns": (("FOLDER",), ("orthogroups", "reference", "alignments", "elements")),
    "features": (("PATTERNS",), ("tree", "clades", "positions")),
}
"""Each command's arguments, and its flags besides those that all commands take."""

_DRAWING = "demo", "fit", "sweep", "validate"


def _fail(message: str, status: int = 1) -> NoReturn:
    print(f"rnln: {message}", file=sys.stderr)
    sys.exit(status)


def _parse(argv: list[str]) -> list[str]:
    if {"-h", "--help"} & set(argv[1:]):
        print(
            __doc__, "Flags:", FLAGS.module_help(__name__).split(":", 1)[1].lstrip("\n"), sep="\n"
        )
        sys.exit(0)
    try:
        return FLAGS(argv)
    except flags.Error as error:
        _fail(f"{error}\nSee rnln --help.", 2)


@contextlib.contextmanager
def _shortcuts(name: str) -> Iterator[None]:
    """What a command may do only in a process of its own."""
    with second_process() if name in _DRAWING else contextlib.nullcontext():
        from rnln_jax.scheduling.programs import keep_traces

        keep_traces()
        yield


def _run_command(name: str, paths: list[str], options: dict[str, Any]) -> None:
    # JAX takes a second to import, so a command loads only what it needs.
    from rnln_jax.commands.console import Output, kill_as_interrupt
    from rnln_jax.commands.hosts import on_hosts, require_same_command

    with kill_as_interrupt(), on_hosts(FLAGS.coordinator, FLAGS.hosts, FLAGS.host) as scratch:
        require_same_command(name, options)
        command = getattr(importlib.import_module(f"rnln_jax.commands.{name}"), name)
        with Output(scratch or (Path(FLAGS.out) if FLAGS.out else None), FLAGS.overwrite) as out:
            command(*map(Path, paths), out=out, **options)


def main(argv: list[str], own_process: bool = False) -> None:
    if FLAGS.version:
        print(f"rnln-jax {__version__}")
        return
    name, *paths = argv[1:] or [""]
    if name not in _COMMANDS:
        _fail(f"Give one of the commands {', '.join(_COMMANDS)}. See rnln --help.", 2)
    arguments, allowed = _COMMANDS[name]
    if len(paths) != len(arguments):
        _fail(f"Usage: {' '.join(['rnln', name, *arguments])} [flags]. See rnln --help.", 2)
    for flag in sorted({flag for _, own in _COMMANDS.values() for flag in own} - {*allowed}):
        if FLAGS[flag].present:
            _fail(f"--{flag} does not apply to rnln {name}.", 2)

    logging.set_verbosity(logging.WARNING)  # JAX logs each back end that it does not find
    try:
        with _shortcuts(name) if own_process else contextlib.nullcontext():
            _run_command(name, paths, {flag: FLAGS[flag].value for flag in (*allowed, "seed")})
    except (Exception, KeyboardInterrupt) as error:
        failure = describe(error)
        if not failure.foreseen:
            raise
        _fail(failure.message, failure.status)


def run() -> None:
    """The ``rnln`` program."""
    configure_jax()
    outlive_readers()
    # Imports and tracing make many objects that never die, and searching them for garbage,
    # then and at exit, would take a fifth of a short run.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    app.run(partial(main, own_process=True), flags_parser=_parse)
