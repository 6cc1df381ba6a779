"""How kernels are compiled, by Numba's public calls alone."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import importlib.util
import logging
import pickle
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.extending import intrinsic, register_jitable

_Function = TypeVar("_Function", bound=Callable[..., Any])

# One element of a structured array; its fields are those of the array's dtype.
Struct = Any
# For an index in an inner loop, which then needs no check for counting from the end.
unsigned = cast(Callable[[Any], int], np.uint64)

# Kernels get no fastmath: it could flip a tie, and so change the search.
_OPTIONS: dict[str, Any] = {"error_model": "numpy"}
# What Numba raises for a cache file that is damaged or cannot be written. It does so before the kernel runs.
_CACHE_FAULTS = EOFError, pickle.UnpicklingError, OSError


def record_type(fields: list[Any]) -> np.dtype[Any]:
    """Its fields are attributes in plain Python too, so that kernels can be debugged with NUMBA_DISABLE_JIT=1."""
    return np.dtype((np.record, fields))


# Parsing the files would add a tenth of a second to every start, and a false match does no harm.
_IMPORT = re.compile(r"^ *(?:from (\S+) )?import (\([^)]*\)|.*)", re.MULTILINE)


@functools.cache
def _source_and_imports(root: Path, name: str) -> tuple[str, list[str]]:
    """A module's source, and the dotted names that it imports. A name that is no module under `root` has neither."""
    stem = root.joinpath(*name.split("."))
    path = stem / "__init__.py" if stem.is_dir() else stem.with_suffix(".py")
    source = path.read_text(encoding="utf-8") if path.is_file() else ""
    imports = []
    for origin, listed in _IMPORT.findall(source):
        names = re.findall(r"\w[\w.]*", listed)
        if origin:
            origin = importlib.util.resolve_name(origin, ".".join(path.parent.relative_to(root).parts))
            names = [origin, *(f"{origin}.{name}" for name in names)]
        imports += names
    return source, imports


@functools.cache
def _hash_of_sources(module: str) -> str:
    """Covers the module and all that it imports from its own package, directly or not."""
    package = module.partition(".")[0]
    root = Path(sys.modules[package].__path__[0]).parent
    sources = dict[str, str]()
    waiting = [module]
    while waiting:
        name = waiting.pop()
        if name not in sources and name.partition(".")[0] == package:
            sources[name], imports = _source_and_imports(root, name)
            waiting += imports
    return hashlib.sha256("\0".join(sources.values()).encode()).hexdigest()[:16]


@functools.cache
def _tell_of_compiling() -> None:
    logging.getLogger("stagger_sym").warning("compiling on first use, which can take a minute")


class _Kernel:
    """A compiled function whose cache may fail in any way, at no cost but time."""

    def __init__(self, function: Callable[..., Any]) -> None:
        functools.update_wrapper(self, function)
        # Numba checks a kernel's own file alone, though steps and constants from other files are compiled into it.
        # It names the cache files after the kernel, so with the hash in that name, other sources have other files.
        function.__qualname__ += f"_{_hash_of_sources(function.__module__)}"
        self._function = function
        self._compiled: Any = None

    def __call__(self, *arguments: Any) -> Any:
        if self._compiled is None:
            self._open_cache()
        try:
            return self._compiled(*arguments)
        except _CACHE_FAULTS:
            self._clear_cache()
        try:
            return self._compiled(*arguments)
        except _CACHE_FAULTS:
            self._compiled = self._jit(cache=False)
        return self._compiled(*arguments)

    def _jit(self, *, cache: bool) -> Any:
        return numba.njit(self._function, cache=cache, nogil=True, **_OPTIONS)

    def _open_cache(self) -> None:
        try:
            self._compiled = self._jit(cache=True)
        except RuntimeError:  # there is no folder to write to
            self._compiled = self._jit(cache=False)
        if self._compiled is not self._function and not self._cache_files():  # it is itself with NUMBA_DISABLE_JIT=1
            _tell_of_compiling()

    def _cache_files(self) -> list[Path]:
        folder = self._compiled.stats.cache_path
        return list(Path(folder).glob(f"*.{self._function.__qualname__}-*")) if folder else []

    def _clear_cache(self) -> None:
        _tell_of_compiling()
        with contextlib.suppress(OSError):
            for file in self._cache_files():
                file.unlink()


def kernel(function: _Function) -> _Function:
    """A function that only Python calls."""
    return cast(_Function, _Kernel(function))


def step(function: _Function) -> _Function:
    """A function that only kernels call."""
    return register_jitable(_nrt=True, **_OPTIONS)(function)


def light_step(function: _Function) -> _Function:
    """A step that makes no array, and so need not count references to arrays, which can cost more than its work."""
    return register_jitable(_nrt=False, forceinline=True, **_OPTIONS)(function)


def summing_step(function: _Function) -> _Function:
    """A light step that may add up in any order, as NumPy does. Vector instructions can then share a sum."""
    return register_jitable(_nrt=False, forceinline=True, fastmath={"reassoc"}, **_OPTIONS)(function)


@intrinsic
def _count_bits(_context: Any, word: Any) -> Any:
    return numba.int64(word), lambda _context, builder, _signature, arguments: builder.ctpop(arguments[0])


def popcount(word: Any) -> int:
    return (int(word) % 2**64).bit_count()


@numba.extending.overload(popcount)
def _compiled_popcount(word):  # type: ignore[no-untyped-def]
    return lambda word: _count_bits(word)  # type: ignore[call-arg]
