"""Warnings and errors, each as one line on standard error that names flags."""

from __future__ import annotations

import logging
import os
import shlex
import signal
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import typer

from stagger_sym._errors import Argument, StaggerError, StaggerWarning, parts_of

# Shells report a process that a signal ended as this plus the signal's number.
SIGNALLED = 128
_SHOW_CURSOR = b"\x1b[?25h\n"
# Typer exports this class of Click's only through its subclass.
UsageError: Any = typer.BadParameter.__base__


def say(line: str) -> None:
    print("".join(char if char.isprintable() else repr(char)[1:-1] for char in line), file=sys.stderr, flush=True)


def in_flags(error: StaggerError) -> str:
    """
    >>> in_flags(StaggerError._of("start a new model with ", Argument("nominal", "zip code")))
    "start a new model with --nominal 'zip code'"
    """
    return "".join(_flag(part) if isinstance(part, Argument) else part for part in parts_of(error))


def _flag(argument: Argument) -> str:
    return f"--{argument.name}" if argument.column is None else f"--{argument.name} {shlex.quote(argument.column)}"


@contextmanager
def showing_warnings() -> Iterator[None]:
    """And the package's logged notices. A warning is shown once, however many keys gave it."""
    shown = set()

    def show(message: Warning | str, *_: object, **__: object) -> None:
        if str(message) not in shown:
            shown.add(str(message))
            say(f"warning: {message}")

    logger = logging.getLogger("stagger_sym")
    notices = _Notices(logging.WARNING)
    logger.addHandler(notices)
    try:
        with warnings.catch_warnings(action="always", category=StaggerWarning):
            warnings.showwarning = show
            yield
    finally:
        logger.removeHandler(notices)


class _Notices(logging.Handler):
    """Unlike a StreamHandler it looks standard error up each time, so a progress bar can put the line above itself."""

    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


def stop_at_once(*_: object) -> None:
    """End the process for Ctrl-C. Raising KeyboardInterrupt could crash it, if a kernel is under way."""
    cursor = _SHOW_CURSOR if os.isatty(2) else b""  # a progress bar hides it
    os.write(2, cursor + b"stopped by Ctrl-C\n")  # the signal may have come amid a write to `sys.stderr`
    os._exit(SIGNALLED + signal.SIGINT)


def exit_status(command: Callable[[], int | None]) -> int:
    try:
        status = command() or 0
        sys.stdout.flush()
    except UsageError as error:
        message = error.format_message().replace("\n\t", " ")  # choices come one to a line
        say(f"error: {message.rstrip('.')} (see --help)")
        return 2
    except (StaggerError, OSError, KeyboardInterrupt, typer.Abort) as error:
        return reported(error)
    return status


def reported(error: BaseException) -> int:
    """Say what went wrong, and give the exit status for it."""
    if isinstance(error, KeyboardInterrupt | typer.Abort):
        cause = getattr(error, "signal", signal.SIGINT)
        say(f"stopped by {'Ctrl-C' if cause == signal.SIGINT else cause.name}")
        return SIGNALLED + cause
    if isinstance(error, BrokenPipeError):
        # Whoever read the output has gone. Python would complain of it again on the way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    elif isinstance(error, OSError) and error.strerror:
        say(f"error: {f'{error.filename}: ' * bool(error.filename)}{error.strerror}")
    else:
        say(f"error: {in_flags(error) if isinstance(error, StaggerError) else error}")
    return 1
