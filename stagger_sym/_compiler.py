"""How kernels are compiled."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import importlib.util
import logging
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import caching, codegen, compiler, event, registry
from numba.core.typing import templates
from numba.extending import intrinsic

_Function = TypeVar("_Function", bound=Callable[..., Any])

# One element of a structured array; its fields are those of the array's dtype.
Struct = Any
# For an index in an inner loop, which then needs no check for counting from the end.
unsigned = cast(Callable[[Any], int], np.uint64)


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


# Parsing the files would add a tenth of a second to every start, and a false match does no harm.
_IMPORT = re.compile(r"^ *(?:from (\S+) )?import (\([^)]*\)|.*)", re.MULTILINE)


@functools.cache
def _source_and_imports(root: Path, name: str) -> tuple[str, list[str]]:
    """A module's source, and the dotted names that it imports. A name that is no module under `root` has neither."""
    stem = root.joinpath(*name.split("."))
    path = stem / "__init__.py" if stem.is_dir() else stem.with_suffix(".py")
    source, imports = path.read_text(encoding="utf-8") if path.is_file() else "", []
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
    sources, waiting = dict[str, str](), [module]
    while waiting:
        name = waiting.pop()
        if name not in sources and name.partition(".")[0] == package:
            sources[name], imports = _source_and_imports(root, name)
            waiting += imports
    return hashlib.sha256("\0".join(sources.values()).encode()).hexdigest()


class _Cache(caching.FunctionCache):
    """Numba checks a kernel's own file alone, though steps and constants from other files are compiled into it."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)  # type: ignore[no-untyped-call]
        # The version is compared before the index is unpickled, and a stale index may name classes that are gone.
        self._cache_file._version += _hash_of_sources(function.__module__)


def kernel(function: _Function) -> _Function:
    """A function that Python calls. No fastmath: it could flip a tie, and so change the search."""
    compiled: Any = numba.njit(function, nogil=True, error_model="numpy", no_cfunc_wrapper=True)  # type: ignore[call-overload]
    # With nowhere to write, or a Numba whose cache is built otherwise, each process compiles anew.
    with contextlib.suppress(RuntimeError, AttributeError):
        compiled._cache = _Cache(function)
    return cast(_Function, compiled)


class _StepLibrary(codegen.JITCodeLibrary):
    """Leaves a step for the kernel to optimize and turn into machine code. Numba would do so at each level of calls.

    If a later Numba names these methods otherwise, compiling only takes longer.
    """

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


def _register(function: _Function, *, nrt: bool, forceinline: bool) -> _Function:
    """As Numba's `register_jitable`, but with one copy for each signature, whoever calls it and with what constants."""

    @functools.cache
    def compiled(*arguments: Any) -> Any:
        flags: Any = compiler.Flags()
        flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
        flags.error_model, flags.nrt, flags.forceinline = "numpy", nrt, forceinline
        target = registry.cpu_target.target_context
        library = _StepLibrary(target.codegen(), function.__qualname__)  # type: ignore[no-untyped-call]
        return compiler.compile_extra(target.typing_context, target, function, arguments, None, flags, {}, library)

    class Typing(templates.AbstractTemplate):
        key = function

        def generic(self, arguments: Any, _keywords: Any) -> Any:
            return compiled(*map(numba.types.unliteral, arguments)).signature

    def call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        result = compiled(*signature.args)
        context.add_linking_libs([result.library])
        return context.call_internal(builder, result.fndesc, signature, arguments)

    templates.infer_global(function, numba.types.Function(Typing))
    numba.extending.lower_builtin(function, numba.types.VarArg(numba.types.Any))(call)
    return function


def step(function: _Function) -> _Function:
    """A function that only kernels call."""
    return _register(function, nrt=True, forceinline=False)


def light(function: _Function) -> _Function:
    """A step that makes no array, and so need not count references to arrays, which can cost more than its work."""
    return _register(function, nrt=False, forceinline=False)


def inlined(function: _Function) -> _Function:
    """A light step of an inner loop."""
    return _register(function, nrt=False, forceinline=True)


@intrinsic
def _count_bits(_context: Any, word: Any) -> Any:
    return numba.int64(word), lambda _context, builder, _signature, arguments: builder.ctpop(arguments[0])


def popcount(word: Any) -> int:
    return (int(word) % 2**64).bit_count()


@numba.extending.overload(popcount)
def _compiled_popcount(word):  # type: ignore[no-untyped-def]
    return lambda word: _count_bits(word)  # type: ignore[call-arg]
