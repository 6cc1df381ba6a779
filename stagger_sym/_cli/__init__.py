"""The command line. Each command imports what it needs when it runs, so that `--help` is quick."""

from __future__ import annotations

import io
import sys
from collections.abc import Sequence

from stagger_sym._cli.commands import app
from stagger_sym._cli.messages import exit_status, showing_warnings


def run(arguments: Sequence[str]) -> int:
    with showing_warnings():
        return exit_status(lambda: app(list(arguments) or ["--help"], prog_name="stagger-sym", standalone_mode=False))


def main() -> None:
    # Files and pipes get UTF-8 whatever the locale; a terminal gets escapes for what it cannot show.
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    sys.exit(run(sys.argv[1:]))
