"""How kernels are compiled."""

from __future__ import annotations

import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.extending import intrinsic

_Function = TypeVar("_Function", bound=Callable[..., Any])

# One element of a structured array; its fields are those of the array's dtype.
Record = Any
# Makes a 64-bit integer, compiled or not. It wraps a constant argument, lest Numba compile a copy for that constant.
variable = cast(Callable[[Any], int], np.int64)


def record_type(fields: list[Any]) -> np.dtype[Any]:
    """Its fields are attributes in plain Python too, so that kernels can be debugged with NUMBA_DISABLE_JIT=1."""
    return np.dtype((np.record, fields))


class _Notice(event.Listener):
    """Numba tells of compiling only when its cache has failed it."""

    given = False

    def on_start(self, started: event.Event) -> None:
        if not self.given and started.data["dispatcher"].py_func.__module__.startswith("stagger_sym."):
            self.given = True
            logging.getLogger("stagger_sym").warning("compiling on first use, which can take half a minute")

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _Notice())


def kernel(function: _Function) -> _Function:
    """A function that Python calls. No fastmath: it could flip a tie, and so change the search."""
    try:
        return cast(_Function, numba.njit(function, cache=True, nogil=True, error_model="numpy"))
    except RuntimeError:  # nowhere to write the cache
        return cast(_Function, numba.njit(function, nogil=True, error_model="numpy"))


def step(function: _Function) -> _Function:
    """A function that only kernels call. Leaving out its Python wrapper shortens compilation."""
    return numba.extending.register_jitable(error_model="numpy")(function)


def light(function: _Function) -> _Function:
    """A step that makes no array, and so need not count references to arrays, which can cost more than its work."""
    return numba.extending.register_jitable(error_model="numpy", _nrt=False)(function)


def inlined(function: _Function) -> _Function:
    """A light step of an inner loop."""
    return numba.extending.register_jitable(error_model="numpy", _nrt=False, forceinline=True)(function)


@intrinsic
def _count_bits(_context: Any, word: Any) -> Any:
    return numba.int64(word), lambda _context, builder, _signature, arguments: builder.ctpop(arguments[0])


def popcount(word: Any) -> int:
    return (int(word) % 2**64).bit_count()


@numba.extending.overload(popcount)
def _compiled_popcount(word):  # type: ignore[no-untyped-def]
    return lambda word: _count_bits(word)  # type: ignore[call-arg]
