"""Keeping signals and other threads away from a model while a call is under way."""

from __future__ import annotations

# The C module behind `signal`, whose conversions to enums would double the time of `learn_one`.
import _signal  # type: ignore[import-not-found]
import signal
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from types import FrameType
from typing import Self

# Those that programs answer by raising an exception. Windows lacks the last two.
_SIGNALS = [int(getattr(signal, name)) for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGALRM") if hasattr(signal, name)]

_NO_LOCK = nullcontext()

_Handler = Callable[[int, FrameType | None], object]


class Uninterrupted:
    """Holds a lock, and holds back signals until `deliver` is called or the block ends.

    An exception from a signal's handler would leave a model half changed, and crashes Python if it comes while a
    kernel hands back its results.
    """

    __slots__ = ("_handlers", "_held", "_lock")

    def __init__(self, lock: AbstractContextManager[object] = _NO_LOCK) -> None:
        self._lock = lock
        self._handlers: dict[int, _Handler] = {}
        self._held: dict[int, FrameType | None] = {}

    def __enter__(self) -> Self:
        for number in _SIGNALS:
            if callable(_signal.getsignal(number)):
                try:
                    self._handlers[number] = _signal.signal(number, self._hold)
                except ValueError:  # handlers run in the main thread alone, and this is another
                    break
        self._lock.__enter__()
        return self

    def __exit__(self, *_: object) -> None:
        self._lock.__exit__(None, None, None)
        for number, handler in reversed(self._handlers.items()):
            _signal.signal(number, handler)
        self.deliver()

    def deliver(self) -> None:
        """Call where the model is whole."""
        while self._held:
            number, frame = self._held.popitem()
            self._handlers[number](number, frame)

    def _hold(self, number: int, frame: FrameType | None) -> None:
        self._held[number] = frame
