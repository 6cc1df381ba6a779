"""Generated streams whose true concepts are known.

>>> stream = classic(seed=1)
>>> stream.frame.shape, [(phase.start, str(phase)) for phase in stream.phases][:2]
((120, 3), [(0, 'color is red and size is small'), (40, 'color is green or shape is circle')])
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from sympy import And, Or
from sympy.logic.boolalg import Boolean

from stagger_sym._errors import StaggerError
from stagger_sym._logic.atoms import Atom
from stagger_sym._logic.canonical import canonical
from stagger_sym._logic.forms import to_form
from stagger_sym._logic.wording import in_words

__all__ = ["Phase", "Stream", "classic", "multiplexer", "paper_concepts", "random_dnf", "recurring"]

_Domains = Mapping[str, Sequence[str]]
_SIZES = ("small", "medium", "large")
_COLORS = ("red", "green", "blue")
# With more, the concept has too many terms to be made canonical.
_MAX_ADDRESS_BITS = 5


@dataclass(frozen=True)
class Phase:
    """The rows from `start` up to `stop`, whose true label is given by the SymPy expression `expr`."""

    start: int
    stop: int
    expr: Boolean

    def __str__(self) -> str:
        return in_words(self.expr)


@dataclass(frozen=True)
class Stream:
    """`labels` are what a learner is told, and `truth` what they were before noise. Iterates as (row, label)."""

    frame: pl.DataFrame
    labels: NDArray[np.bool_]
    truth: NDArray[np.bool_]
    phases: tuple[Phase, ...]

    def __len__(self) -> int:
        return len(self.labels)

    def __iter__(self) -> Iterator[tuple[dict[str, Any], bool]]:
        return zip(self.frame.iter_rows(named=True), self.labels.tolist(), strict=True)

    def with_noise(
        self, rate: float, *, start: int = 0, stop: int | None = None, positives_only: bool = False, seed: int = 0
    ) -> Stream:
        """Flip each label in this range with probability `rate`; only those of true positives, if asked."""
        if not 0 <= rate <= 1:
            raise StaggerError(f"noise is a share of the labels, from 0 to 1, not {rate!r}")
        # A stream of its own, so that the flips do not echo the draws that made the rows.
        flipped = np.random.default_rng([seed, start, 1]).random(len(self)) < rate
        flipped[:start] = False
        flipped[len(self) if stop is None else stop :] = False
        return replace(self, labels=self.labels ^ (flipped & self.truth if positives_only else flipped))


def classic(rows_per_concept: int = 40, *, repeats: int = 1, noise: float = 0.0, seed: int = 0) -> Stream:
    """The usual STAGGER benchmark: small and red; then green or circle; then medium or large."""
    domains = {"size": _SIZES, "color": _COLORS, "shape": ("square", "circle", "triangle")}
    concepts = [
        _is("size", "small") & _is("color", "red"),
        _is("color", "green") | _is("shape", "circle"),
        _is("size", "medium") | _is("size", "large"),
    ]
    return _draw(domains, concepts * repeats, rows_per_concept, noise, seed)


def recurring(rows_per_concept: int = 500, *, noise: float = 0.1, seed: int = 0) -> Stream:
    """The classic concepts twice round, with noise."""
    return classic(rows_per_concept, repeats=2, noise=noise, seed=seed)


def paper_concepts(rows_per_concept: int = 400, *, seed: int = 0) -> Stream:
    """The concepts of the paper's Figure 2: red and squarish; then small or circular; then blue or green."""
    domains = {"size": _SIZES, "color": _COLORS, "shape": ("squarish", "circular", "triangular")}
    concepts = [
        _is("color", "red") & _is("shape", "squarish"),
        _is("size", "small") | _is("shape", "circular"),
        _is("color", "blue") | _is("color", "green"),
    ]
    return _draw(domains, concepts, rows_per_concept, 0.0, seed)


def random_dnf(
    rows_per_concept: int = 2000,
    *,
    concepts: int = 5,
    attributes: int = 20,
    values: int = 3,
    terms: int = 3,
    literals: int = 2,
    noise: float = 0.1,
    seed: int = 0,
) -> Stream:
    """Each concept is a new random OR of `terms` terms, each on `literals` different attributes."""
    if not 0 < literals <= attributes:
        raise StaggerError(f"a term of {literals} literals needs that many attributes, and there are {attributes}")
    if min(terms, values) < 1:
        raise StaggerError("terms and values must each be at least 1")
    domains = {f"a{number}": [f"v{value}" for value in range(values)] for number in range(attributes)}
    random = np.random.default_rng([seed, 2])

    def term() -> Boolean:
        chosen = random.choice(attributes, size=literals, replace=False)
        return And(*(_is(f"a{number}", f"v{random.integers(values)}") for number in chosen))

    rules = [Or(*(term() for _ in range(terms))) for _ in range(concepts)]
    return _draw(domains, rules, rows_per_concept, noise, seed)


def multiplexer(rows: int = 5000, *, address_bits: int = 3, noise: float = 0.0, seed: int = 0) -> Stream:
    """The label is the data bit that the address bits point at. Three of them make the 11-bit multiplexer."""
    if not 1 <= address_bits <= _MAX_ADDRESS_BITS:
        raise StaggerError(f"address_bits must be from 1 to {_MAX_ADDRESS_BITS}, not {address_bits!r}")
    addresses = range(address_bits)
    lines = range(2**address_bits)
    domains = dict.fromkeys([*(f"a{bit}" for bit in addresses), *(f"d{line}" for line in lines)], ("0", "1"))
    terms = (And(_is(f"d{line}", "1"), *(_is(f"a{bit}", str(line >> bit & 1)) for bit in addresses)) for line in lines)
    return _draw(domains, [Or(*terms)], rows, noise, seed)


def _is(attribute: str, value: str) -> Atom:
    return Atom(attribute, "=", value)


def _draw(domains: _Domains, concepts: Sequence[Boolean], rows_each: int, noise: float, seed: int) -> Stream:
    if rows_each < 1 or not concepts:
        raise StaggerError("a stream needs at least one concept, and at least one row for each")
    random = np.random.default_rng(seed)
    rows = rows_each * len(concepts)
    frame = pl.DataFrame(
        [pl.Series(name, values).gather(random.integers(len(values), size=rows)) for name, values in domains.items()]
    )
    phases = tuple(
        Phase(number * rows_each, (number + 1) * rows_each, canonical(concept, sets=False))
        for number, concept in enumerate(concepts)
    )
    truth = np.concatenate([_matches(phase.expr, frame[phase.start : phase.stop]) for phase in phases])
    return Stream(frame, truth, truth, phases).with_noise(noise, seed=seed)


def _matches(expr: Boolean, frame: pl.DataFrame) -> NDArray[np.bool_]:
    return np.full(len(frame), to_form(expr).matches(frame, _has_value))


def _has_value(atom: Atom, frame: pl.DataFrame) -> NDArray[np.bool_]:
    return (frame[atom.attribute] == str(atom.value)).to_numpy()
