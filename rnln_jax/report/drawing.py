"""Draw a command's figures in a second process, while the first one computes.

Importing Matplotlib and drawing hold the GIL, and take a third of a small table's run.
"""

import contextlib
import gc
import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial

from rnln_jax.report.figures import Images, Plot

_submit: Callable[[Plot], Future[Images | None]] | None = None


def draw_ahead(plot: Plot) -> Callable[[], Images | None]:
    """Start drawing, and return the wait for it. That gives None if the caller must draw."""
    return _submit(plot).result if _submit else lambda: None


def images_of(plot: Plot) -> Images:
    return draw_ahead(plot)() or Images.of(plot.figure())


def _exchange(child: subprocess.Popen[bytes], plot: Plot) -> Images | None:
    """If the child has died, the results must not be lost with it."""
    assert child.stdin
    assert child.stdout
    try:
        child.stdin.write(pickle.dumps(plot))
        child.stdin.flush()
        return pickle.load(child.stdout)
    except (OSError, EOFError, pickle.UnpicklingError):
        return None


@contextlib.contextmanager
def second_process() -> Iterator[None]:
    """Within this block `draw_ahead` has a process to draw in, if one can be started."""
    global _submit
    child = None
    with contextlib.suppress(OSError):
        child = subprocess.Popen(
            [sys.executable, "-P", "-c", f"import {__name__} as drawing; drawing.serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"},
            start_new_session=True,  # Ctrl-C is for the command alone
            pipesize=1 << 20,
        )
    if child is None:
        yield
        return
    thread = ThreadPoolExecutor(1)
    _submit = partial(thread.submit, partial(_exchange, child))
    try:
        yield
    finally:
        _submit = None
        child.kill()
        thread.shutdown(cancel_futures=True)
        child.communicate()


def serve() -> None:
    """Answer each pickled `Plot` with its `Images`, until the command has gone."""
    gc.set_threshold(1_000_000)
    requests, answers, sys.stdout = sys.stdin.buffer, sys.stdout.buffer, sys.stderr
    from rnln_jax.report import plots

    # Fonts and back ends load with the first figure, so one is drawn before any is asked for.
    Images.of(Plot(plots.legend_above).figure())
    with contextlib.suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):
        while True:
            answers.write(pickle.dumps(Images.of(pickle.load(requests).figure())))
            answers.flush()
    os._exit(0)
