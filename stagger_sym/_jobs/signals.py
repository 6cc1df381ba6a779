"""Ctrl-C, SIGTERM and SIGHUP stop a run between rows, never in the middle of one."""

from __future__ import annotations

import logging
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

# A stop that takes longer than this is explained, lest the user press Ctrl-C again and lose the latest rows.
PATIENCE_SECONDS = 1.0
_NOTICE = "stopping after the rows in hand; a second Ctrl-C stops at once and saves nothing more"


class Stopped(KeyboardInterrupt):
    """Raised only where every model is whole."""

    def __init__(self, number: int) -> None:
        super().__init__(number)
        self.signal = signal.Signals(number)


def _stopping_signals() -> list[signal.Signals]:
    """Windows has no SIGHUP, and under nohup it must stay ignored."""
    has_hangup = hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN
    return [signal.SIGINT, signal.SIGTERM, *([signal.SIGHUP] if has_hangup else [])]


class StopSignals:
    def __init__(self) -> None:
        self._signal: int | None = None
        self._waiting = False
        self._notice = threading.Timer(PATIENCE_SECONDS, logging.getLogger("stagger_sym").warning, [_NOTICE])

    @contextmanager
    def listening(self) -> Iterator[None]:
        numbers = _stopping_signals() if threading.current_thread() is threading.main_thread() else []
        earlier = {number: signal.signal(number, self._handle) for number in numbers}
        try:
            yield
        finally:
            self._notice.cancel()
            for number, handler in earlier.items():
                signal.signal(number, handler)

    def check(self) -> None:
        if self._signal:
            raise Stopped(self._signal)

    @contextmanager
    def waiting(self) -> Iterator[None]:
        """No model changes in here, so a signal takes effect at once."""
        self._waiting = True
        try:
            self.check()
            yield
        finally:
            self._waiting = False

    def _handle(self, number: int, _frame: object) -> None:
        if self._signal == number == signal.SIGINT:
            raise KeyboardInterrupt  # a second Ctrl-C does not wait; the last checkpoint stands
        if not self._signal:
            self._notice.start()
        self._signal = number
        if self._waiting:
            self._waiting = False
            self.check()
