"""The settled odds: prior odds times the factors that are fitted to the kept rows, whatever the latest labels were."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from sympy import true
from sympy.logic.boolalg import Boolean

from stagger_sym._data.arrays import Floats, Ints, by_column
from stagger_sym._data.kept import KeptRows
from stagger_sym._data.schema import Schema
from stagger_sym._logic.atoms import Atom
from stagger_sym._logic.forms import Term, to_form
from stagger_sym._results.explanation import Explanation, Factor, multiply_out
from stagger_sym._results.record import AttributeWeights, Weight, Weighted, Weights
from stagger_sym._search.bins import MISSING_BIN, RARE_BIN, Bins, Codes
from stagger_sym._search.conditions import EQUALS, Conditions, match_bits
from stagger_sym._search.table import SET_ASIDE
from stagger_sym._search.translation import Translator
from stagger_sym._weights.boosting import Booster, sum_weights
from stagger_sym._weights.factors import holding_value

MAX_CONJUNCTIONS = 256
# At each refit: the passes over all the factors, and the conjunctions that are tried.
SWEEPS = 2
ATTEMPTS = 24
# An explanation names this many factors, and gives the rest as one.
NAMED_FACTORS = 12


class Parts(NamedTuple):
    """The log factors that apply to one row."""

    prior: float
    of_attributes: dict[int, tuple[Boolean, float]]  # by column
    of_conjunctions: list[tuple[Boolean, float]]

    @property
    def all(self) -> list[tuple[Boolean, float]]:
        return [*self.of_attributes.values(), *self.of_conjunctions]

    @property
    def log_odds(self) -> float:
        return self.prior + sum(weight for _, weight in self.all)

    def explanation(self) -> Explanation:
        return explanation(self.prior, [(expr, True, weight) for expr, weight in self.all])


def explanation(prior: float, parts: list[tuple[Boolean | None, bool, float]]) -> Explanation:
    """From log factors, each with a characterization and whether it matched. One that says nothing joins the prior."""
    merged: dict[tuple[Boolean, bool], float] = {}
    for expr, matched, weight in parts:
        if expr is None or to_form(expr).size == 0:
            prior += weight
        elif weight:
            merged[expr, matched] = merged.get((expr, matched), 0.0) + weight
    return multiply_out(
        math.exp(prior), (Factor(*key, math.exp(weight)) for key, weight in merged.items()), NAMED_FACTORS
    )


@dataclass
class Settled:
    """All weights are log factors. Only `level` and `moves` know of time: they are what the changes have led to."""

    prior: float = 0.0
    bins: Bins = field(default_factory=Bins)
    tables: np.ndarray = field(default_factory=lambda: np.zeros(0))  # one weight for each bin
    conjunctions: list[Boolean] = field(default_factory=list)
    weights: np.ndarray = field(default_factory=lambda: np.zeros(0))
    level: float = 0.0
    moves: list[tuple[Boolean, float]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._flat: tuple[Conditions, Ints, Floats] | None = None
        self._grown: dict[Boolean, Term] = {}  # by the last refit, each with its literals in the order of its moves

    @classmethod
    def from_record(cls, weights: Weights, schema: Schema) -> Settled:
        tables = {table.name: table for table in weights.attributes}
        edges = []
        sums = []
        for attribute in schema.attributes:
            table = tables.get(attribute.name)
            listed = [(code, one.log_factor) for code, one in enumerate(table.bins if table else ())]
            if table is None:
                pairs = []
            elif attribute.kind != "numeric":
                pairs = [(-math.inf, table.missing.log_factor), (-1.0, 0.0), *(pair for pair in listed if pair[1])]
            else:
                cuts = [*table.cuts, math.inf]
                pairs = [(-math.inf, table.missing.log_factor), *((cuts[code], weight) for code, weight in listed)]
            edges.append([edge for edge, _ in pairs])
            sums += [weight for _, weight in pairs]
        bins = Bins.with_edges(edges, np.array([one.kind != "numeric" for one in schema.attributes], bool))
        items = weights.characterizations
        return cls(
            weights.prior.log_factor,
            bins,
            np.array(sums),
            [item.expr for item in items],
            np.array([item.weight.log_factor for item in items]),
        )

    def recorded(self, schema: Schema) -> Weights | None:
        if not self.is_fitted:
            return None
        tables = []
        for column, (attribute, place) in enumerate(zip(schema.attributes, self.bins.ranges, strict=False)):
            if place.stop > place.start:
                (missing, *own) = (Weight(weight, 0.0) for weight in self.tables[place].tolist())
                edges = self.bins.of(column)[1:].tolist()
                if self.bins.nominal[column]:
                    by_code = dict(zip(edges, own, strict=True))
                    own = [by_code.get(code, Weight(0.0, 0.0)) for code in range(int(edges[-1]) + 1)]
                tables.append(
                    AttributeWeights(
                        attribute.name, missing, tuple(own), () if self.bins.nominal[column] else tuple(edges[:-1])
                    )
                )
        items = (Weighted(expr, Weight(weight, 0.0)) for expr, weight in self._weighted())
        return Weights(Weight(self.prior + self.level, 0.0), tuple(items), tuple(tables))

    @property
    def is_fitted(self) -> bool:
        return len(self.bins.nominal) > 0

    def log_odds(self, values: Floats, translator: Translator) -> Floats:
        """Zero until it has been fitted."""
        if not self.is_fitted:
            return np.zeros(len(values))
        conditions, edges, weights = self._flattened(translator)
        return self._sum(*self._read(values, conditions, edges), weights) + self.level

    def timeless(self, values: Floats, translator: Translator) -> tuple[Codes, Floats]:
        """The rows' bins, and their log odds without what the changes have led to."""
        conditions, edges, _ = self._flattened(translator)
        codes, bits = self._read(values, conditions, edges[: len(self.weights) + 1])
        return codes, self._sum(codes, bits, self.weights)

    def _read(self, values: Floats, conditions: Conditions, edges: Ints) -> tuple[Codes, Ints]:
        """The rows' bins, and the rows that each conjunction matches. One copy by column serves both."""
        columns = by_column(values)
        return self.bins.encode(columns.T), match_bits(conditions, edges, columns)

    def _flattened(self, translator: Translator) -> tuple[Conditions, Ints, Floats]:
        if self._flat is None:
            weighted = self._weighted()
            self._flat = *translator.flatten_apart(expr for expr, _ in weighted), np.array([one for _, one in weighted])
        return self._flat

    def parts(self, row: Floats, translator: Translator) -> Parts:
        bins = self.bins
        schema = translator.schema
        rows = row[np.newaxis]
        of_attributes = {}
        for column, code in enumerate(bins.encode(rows)[:, 0].tolist()):
            if len(bins.of(column)) and not (bins.nominal[column] and code == RARE_BIN):
                holds = holding_value(schema.attributes[column], float(row[column]), bins.of(column)[MISSING_BIN + 1 :])
                of_attributes[column] = holds, float(self.tables[bins.firsts[column] + code])
        matched = [(expr, weight) for expr, weight in self._weighted() if schema.matches(expr, rows)[0]]
        return Parts(self.prior + self.level, of_attributes, matched)

    def listed_values(self, translator: Translator) -> Iterator[Atom]:
        """The values that have a bin, and so must keep their codes."""
        for column in np.flatnonzero(self.bins.nominal).tolist():
            yield from (translator.atom(column, EQUALS, code) for code in self.bins.of(column)[RARE_BIN + 1 :].tolist())

    def terms(self) -> list[Term]:
        """The conjunctions. One that is new has its literals in the order in which they were added."""
        terms = []
        for expr in self.conjunctions:
            form = to_form(expr)
            if len(form.terms) == 1 and not form.negated:
                added = [literal for literal in self._grown.get(expr, ()) if literal in form.terms[0]]
                terms.append(tuple(dict.fromkeys([*added, *form.terms[0]])) if added else form.terms[0])
        return terms

    def erase(self, column: int) -> None:
        """Drop an attribute's bins, and with them its cut points."""
        edges: list[list[float]] = [
            [] if other == column else self.bins.of(other).tolist() for other in range(len(self.bins.nominal))
        ]
        self._rebin(Bins.with_edges(edges, self.bins.nominal))
        self._flat = None

    def set_moves(self, moves: list[tuple[Boolean, float]]) -> None:
        self.level = sum(weight for where, weight in moves if where is true)
        self.moves = [move for move in moves if move[0] is not true]
        self._flat = None

    def refit(self, kept: KeptRows, offsets: Floats, kinds: Ints, translator: Translator, seed: int) -> None:
        """Go on from the present factors. `offsets` are added to the rows' log odds while fitting."""
        values = kept.values
        positive = kept.labels == 1
        self._rebin(Bins.fitted(values, kinds, self.bins, positive))
        bins = self.bins
        (codes, bits) = self._read(values, *translator.flatten_apart(self.conjunctions))
        booster = Booster(bins, codes, positive, kept.counts, self._sum(codes, bits, self.weights) + offsets)
        for _ in range(SWEEPS):
            self.prior += booster.refit(self.tables, bits, self.weights)
        aside = {translator.schema.attributes[column].name for column in np.flatnonzero(kinds == SET_ASIDE)}
        weights: dict[Boolean, float] = {}
        for expr, weight in zip(self.conjunctions, self.weights.tolist(), strict=True):
            if weight and aside.isdisjoint(to_form(expr).attributes):
                weights[expr] = weights.get(expr, 0.0) + weight
        self._grown = {}
        for tests, weight in booster.grow(min(ATTEMPTS, MAX_CONJUNCTIONS - len(weights)), seed):
            conditions = bins.conditions(tests)
            expr = translator.expression(conditions)
            (self._grown[expr],) = translator.terms(conditions)
            weights[expr] = weights.get(expr, 0.0) + weight
        self.conjunctions, self.weights, self._flat = list(weights), np.array(list(weights.values()), float), None

    def _weighted(self) -> list[tuple[Boolean, float]]:
        return [*zip(self.conjunctions, self.weights.tolist(), strict=True), *self.moves]

    def _sum(self, codes: Codes, bits: Ints, weights: Floats) -> Floats:
        return sum_weights(codes, self.prior, self.bins.firsts, self.tables, bits, weights)

    def _rebin(self, bins: Bins) -> None:
        """A value keeps its weight, and an interval takes that of the old one which held its upper cut."""
        tables = np.zeros(len(bins.edges))
        for column, (old, new) in enumerate(zip(self.bins.ranges, bins.ranges, strict=False)):
            if old.stop > old.start:
                places = (old.start + np.searchsorted(self.bins.edges[old], bins.edges[new])).clip(max=old.stop - 1)
                is_kept = ~bins.nominal[column] | (self.bins.edges[places] == bins.edges[new])
                tables[new] = self.tables[places] * is_kept
        self.bins = bins
        self.tables = tables
