"""Ctrl-C, SIGTERM and SIGHUP stop a run between rows, never in the middle of one."""

from __future__ import annotations

import logging
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# A stop that takes longer than this is explained, lest the user press Ctrl-C again and lose the latest rows.
PATIENCE_SECONDS = 1.0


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
    def __init__(self, stop_at_once: Callable[[], None] | None = None) -> None:
        """A second Ctrl-C calls `stop_at_once`, which must end the process: an exception could crash a kernel."""
        self._stop_at_once = stop_at_once
        self._signal: int | None = None
        self._waiting = False
        self._notice = threading.Timer(PATIENCE_SECONDS, self._explain_the_wait)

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

    def _explain_the_wait(self) -> None:
        advice = "; a second Ctrl-C stops at once and saves nothing more" if self._stop_at_once else ""
        logging.getLogger("stagger_sym").warning("stopping after the rows in hand%s", advice)

    def _handle(self, number: int, _frame: object) -> None:
        if self._signal == number == signal.SIGINT and self._stop_at_once:
            self._stop_at_once()
        if not self._signal:
            self._notice.start()
        self._signal = number
        if self._waiting:
            self._waiting = False
            self.check()
