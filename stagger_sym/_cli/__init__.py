"""The command line. Each command imports what it needs when it runs, so that `--help` is quick."""

from __future__ import annotations

import gc
import io
import os
import signal
import sys
from collections.abc import Sequence

from stagger_sym._cli.commands import app
from stagger_sym._cli.messages import exit_status, showing_warnings, stop_at_once

# Imports make many objects and no garbage, so at the usual 700 the collector runs hundreds of times in vain.
OBJECTS_BETWEEN_COLLECTIONS = 50_000


def run(arguments: Sequence[str]) -> int:
    with showing_warnings():
        return exit_status(lambda: app(list(arguments) or ["--help"], prog_name="stagger-sym", standalone_mode=False))


def main() -> None:
    # Files and pipes get UTF-8 whatever the locale; a terminal gets escapes for what it cannot show.
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    _start_lightly()
    earlier = signal.getsignal(signal.SIGINT)
    if earlier != signal.SIG_IGN:
        signal.signal(signal.SIGINT, stop_at_once)
    status = run(sys.argv[1:])
    signal.signal(signal.SIGINT, earlier)
    gc.freeze()  # Python would spend a third of a second collecting the imported libraries on its way out
    sys.exit(status)


def _start_lightly() -> None:
    """Settings for a process of our own, which take a third off the time of a short run."""
    # Nothing here multiplies matrices: NumPy needs no threads for it, and Numba need not import SciPy to look for BLAS.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    sys.modules.setdefault("scipy", None)  # type: ignore[arg-type]
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
