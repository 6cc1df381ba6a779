"""When a run saves."""

from __future__ import annotations

import threading
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from stagger_sym._errors import StaggerWarning

CHECKPOINT_SECONDS = 10.0
# Checkpoints of many models are slow to write, so they come further apart, to take at most this share of the time.
CHECKPOINT_SHARE = 0.1


class Checkpoints:
    def __init__(self, save: Callable[[], None]) -> None:
        self._save, self._due = save, time.monotonic() + CHECKPOINT_SECONDS

    def save_if_due(self) -> None:
        if time.monotonic() >= self._due:
            self._save_now()

    @contextmanager
    def saving_meanwhile(self) -> Iterator[None]:
        """For a wait in which no model changes, as on a quiet pipe: another thread saves when that is due."""
        timer = threading.Timer(self._due - time.monotonic(), self._save_or_warn)
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
            timer.join()

    def _save_now(self) -> None:
        began = time.monotonic()
        self._save()
        ended = time.monotonic()
        self._due = ended + max(CHECKPOINT_SECONDS, (ended - began) / CHECKPOINT_SHARE)

    def _save_or_warn(self) -> None:
        """An error on this thread cannot end the run. The save stays due, so the next row tries again."""
        try:
            self._save_now()
        except OSError as error:
            warnings.warn(f"the checkpoint was not saved: {error}", StaggerWarning, stacklevel=2)
