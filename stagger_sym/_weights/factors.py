"""The fitted weights: which belongs to what, and keeping them in step with the attributes and the frontier."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from sympy import And
from sympy.logic.boolalg import Boolean

from stagger_sym._data.arrays import Floats, Ints
from stagger_sym._data.attributes import Attribute
from stagger_sym._data.cuts import follow_cuts
from stagger_sym._data.schema import Schema
from stagger_sym._data.store import Window
from stagger_sym._logic.atoms import Atom
from stagger_sym._results.record import AttributeWeights, Slope, Weight, Weighted, Weights
from stagger_sym._search.table import NUMERIC, kind_of
from stagger_sym._weights import experts
from stagger_sym._weights.experts import FIRST_TERM, FIRST_VALUE, INTERVAL_CUTS, MISSING_SLOT, SLOPE_SLOT

# The frontier holds at most this many conjunctions, each with a weight. The longest unused make room.
MAX_FRONTIER_TERMS = 32
_FIRST_ATTRIBUTE = FIRST_TERM + MAX_FRONTIER_TERMS


def _fresh(*kinds: int) -> experts.Weights:
    weights = np.zeros(len(kinds), experts.WEIGHT)
    weights["variances"] = experts.START_VARIANCE[list(kinds)]
    weights["growth"] = experts.VARIANCE_PER_ROW[list(kinds)]
    return weights


_FRESH_TERM = _fresh(experts.TERM)
_FRESH_VALUE = _fresh(experts.VALUE)


def _first_weights() -> experts.Weights:
    return _fresh(experts.BIAS, experts.LAST_LABEL, experts.RULE, experts.SETTLED, *[experts.TERM] * MAX_FRONTIER_TERMS)


@dataclass
class Factors:
    attributes: np.ndarray = field(default_factory=lambda: np.zeros(0, experts.ATTRIBUTE))
    weights: np.ndarray = field(default_factory=_first_weights)
    terms: list[Boolean] = field(default_factory=list)

    def set_terms(self, terms: list[Boolean]) -> None:
        """A term that stays keeps its weight."""
        places = {term: FIRST_TERM + at for at, term in enumerate(self.terms)}
        weights = self._plain_weights()
        kept = weights[[places.get(term, 0) for term in terms]]
        kept[[term not in places for term in terms]] = _FRESH_TERM.view(np.float64)
        weights[FIRST_TERM : FIRST_TERM + len(terms)] = kept
        self.terms = terms

    def make_room(self, schema: Schema) -> None:
        """Give every attribute and value of the schema its weights."""
        known = len(self.attributes)
        self.attributes = np.concatenate([self.attributes, np.zeros(len(schema.attributes) - known, experts.ATTRIBUTE)])
        self.attributes["cuts"][known:] = math.inf
        self.attributes["kind"][known:] = [kind_of(attribute) for attribute in schema.attributes[known:]]
        blocks = [self.weights[:_FIRST_ATTRIBUTE]]
        for attribute, (first, slots) in zip(
            schema.attributes, self.attributes[["first", "slots"]].tolist(), strict=True
        ):
            block = _weights_for(attribute, slots)
            block[:slots] = self.weights[first : first + slots]
            blocks.append(block)
        sizes = np.array([len(block) for block in blocks])
        self.attributes["first"] = np.cumsum(sizes)[:-1]
        self.attributes["slots"] = sizes[1:]
        self.weights = np.concatenate(blocks)

    def kinds(self) -> Ints:
        return self.attributes["kind"].copy()

    def follow_kinds(self, schema: Schema) -> None:
        kinds = [kind_of(attribute) for attribute in schema.attributes]
        if kinds != self.attributes["kind"].tolist():
            self.make_room(schema)  # the values of one that was set aside have codes, and no weights yet
            self.attributes["kind"] = kinds

    def follow_cuts(self, window: Window) -> None:
        numbers = np.flatnonzero(self.attributes["kind"] == NUMERIC)
        held = self.attributes["cuts"][numbers].tolist()
        for column, cuts in zip(numbers.tolist(), held, strict=True):
            previous = list(filter(math.isfinite, cuts))
            if (moved := follow_cuts(window.column(column), INTERVAL_CUTS, previous)) != previous:
                self._recut(column, cuts, moved + [math.inf] * (INTERVAL_CUTS - len(moved)))

    def forget_released_values(self, schema: Schema) -> None:
        for attribute, layout in zip(schema.attributes, self.attributes, strict=True):
            if attribute.is_nominal and not attribute.is_full:
                # A new value is unknown to `predict_one`, and has its code already in a frame. Both must weigh alike.
                self.weights[layout["first"] + experts.UNKNOWN_SLOT] = _FRESH_VALUE[0]
            for code, value in enumerate(attribute.values[: layout["slots"] - FIRST_VALUE]):
                if value is None:
                    self.weights[layout["first"] + FIRST_VALUE + code] = _FRESH_VALUE[0]

    def erase(self, schema: Schema, column: int) -> None:
        """The attribute starts afresh, with no cut points, centre or weights."""
        layout = self.attributes[column]
        layout["cuts"] = math.inf
        layout["seen"] = 0
        layout["centre"] = 0.0
        layout["spread"] = 0.0
        first = int(layout["first"])
        slots = int(layout["slots"])
        self.weights[first : first + slots] = _weights_for(schema.attributes[column], slots)[:slots]

    def owners(
        self, schema: Schema, row: Floats, slots: list[int], narrower: dict[int, Boolean]
    ) -> Iterator[Boolean | None]:
        """The characterization that each slot of a term or an attribute stands for; None for a value never learned.

        Where `narrower` has one for a column, it takes the attribute's weights, so that each attribute is named once.
        """
        firsts = self.attributes["first"]
        for slot in slots:
            if slot < _FIRST_ATTRIBUTE:
                yield self.terms[slot - FIRST_TERM]
            else:
                column = int(np.searchsorted(firsts, slot, side="right")) - 1
                own = schema.attributes[column], float(row[column]), self.attributes["cuts"][column]
                yield narrower[column] if column in narrower else holding_value(*own)

    def recorded(self, schema: Schema, shares: Floats, *, has_rule: bool) -> Weights:
        """One weight for each feature: the experts' mean, with these shares."""
        means, variances = ((self.weights[part] * shares).sum(axis=1).tolist() for part in ("means", "variances"))
        each = list(map(Weight, means, variances))
        prior, last_label, rule, settled = each[:FIRST_TERM]
        # The rule's feature is 1 or -1, where the record's factor applies to a match alone.
        return Weights(
            prior=Weight(prior.log_factor - rule.log_factor * has_rule, prior.variance),
            characterizations=tuple(map(Weighted, self.terms, each[FIRST_TERM:])),
            attributes=tuple(
                _recorded(attribute, layout, each[layout["first"] : layout["first"] + layout["slots"]])
                for attribute, layout in zip(schema.attributes, self.attributes, strict=False)
                if attribute.kind != "ignored"
            ),
            concept=Weight(2 * rule.log_factor, 4 * rule.variance) if has_rule else None,
            last_label=last_label,
            settled=settled,
        )

    def restore(self, schema: Schema, weights: Weights, window: Window) -> None:
        """Start every expert from a record's weights. The terms must have been set."""
        self.make_room(schema)
        rule = weights.concept or Weight(0.0, 0.0)
        self._start(0, [Weight(weights.prior.log_factor + rule.log_factor / 2, weights.prior.variance)])
        self._start(1, [weights.last_label or Weight(0.0, 0.0), Weight(rule.log_factor / 2, rule.variance / 4)])
        self._start(experts.SETTLED, [weights.settled or Weight(0.0, 0.0)])
        of_terms = {item.expr: item.weight for item in weights.characterizations}
        self._start(FIRST_TERM, [of_terms[term] for term in self.terms])
        for table in weights.attributes:
            column = schema.index[table.name]
            layout = self.attributes[column]
            bins = table.bins
            if table.cuts:
                places = np.linspace(0, len(table.cuts) - 1, min(len(table.cuts), INTERVAL_CUTS)).round().astype(int)
                layout["cuts"][: len(places)] = np.take(table.cuts, places)
                bins = tuple(bins[at] for at in np.searchsorted(table.cuts, _middles(layout["cuts"].tolist())))
            self._start(layout["first"] + MISSING_SLOT, [table.missing])
            self._start(layout["first"] + FIRST_VALUE, bins)
            if table.slope:
                self._start(layout["first"] + SLOPE_SLOT, [table.slope.weight])
                layout["centre"] = table.slope.centre
                layout["spread"] = table.slope.spread
                layout["seen"] = window.rows if table.slope.spread else 0

    def restart_bold_experts(self, schema: Schema) -> None:
        """All but the first forget soon, so the latest rows teach them more than a record's mean weights do."""
        fresh = Factors()
        fresh.set_terms(self.terms)
        fresh.make_room(schema)
        for part in "means", "variances":
            self.weights[part][:, 1:] = fresh.weights[part][:, 1:]

    def _start(self, first: int, weights: Sequence[Weight]) -> None:
        """A weight that no row has moved stays fresh, and so does one that an expert does without."""
        block = self.weights[first : first + len(weights)]
        means, variances = np.reshape(weights, (-1, 2)).T[..., np.newaxis]
        priors = block["variances"]
        is_taken = (priors > 0) & (means != 0)
        kept = np.ones_like(priors)
        # The weights may come from a bold expert. The first expert is the cautious one, so it draws them toward 0.
        kept[:, :1] = priors[:, :1] / (priors[:, :1] + variances)
        block["means"] = is_taken * kept * means
        block["variances"] = np.where(is_taken, kept * variances, priors)

    def _recut(self, column: int, old: list[float], cuts: list[float]) -> None:
        """Each new interval takes the weight of the old one that held its middle."""
        first = int(self.attributes["first"][column]) + FIRST_VALUE
        weights = self._plain_weights()
        sources = [first + bisect_left(old, middle) for middle in _middles(cuts)]
        weights[first : first + len(sources)] = weights.take(sources, axis=0)
        self.attributes["cuts"][column] = cuts

    def _plain_weights(self) -> Floats:
        """A view with a row of numbers for each weight, which NumPy copies much faster than records."""
        return self.weights.view(np.float64).reshape(len(self.weights), -1)


def _middles(cuts: list[float]) -> list[float]:
    return [cuts[0], *(low / 2 + high / 2 for low, high in pairwise(cuts)), math.inf]


def _recorded(attribute: Attribute, layout: np.void, block: list[Weight]) -> AttributeWeights:
    missing = block[MISSING_SLOT]
    bins = tuple(block[FIRST_VALUE:])
    if attribute.is_nominal:
        return AttributeWeights(attribute.name, missing, bins[: len(attribute.values)])
    cuts = tuple(cut for cut in layout["cuts"].tolist() if math.isfinite(cut))
    slope = Slope(block[SLOPE_SLOT], float(layout["centre"]), float(layout["spread"]), experts.MAX_SPREADS)
    return AttributeWeights(attribute.name, missing, bins[: len(cuts) + 1], cuts, slope)


def _weights_for(attribute: Attribute, slots: int) -> experts.Weights:
    if attribute.kind == "numeric":
        return _fresh(experts.VALUE, experts.SLOPE, *[experts.INTERVAL] * (INTERVAL_CUTS + 1))
    return _FRESH_VALUE.repeat(max(slots, FIRST_VALUE + (1 << len(attribute.values).bit_length())))


def holding_value(attribute: Attribute, code: float, cuts: Floats) -> Boolean | None:
    if math.isnan(code):
        return Atom(attribute.name, "missing")
    if attribute.kind != "numeric":
        return Atom(attribute.name, "=", attribute.decode(code)) if code >= 0 else None
    below = cuts[cuts < code][-1:].tolist()
    above = cuts[(cuts >= code) & np.isfinite(cuts)][:1].tolist()
    bounds = [Atom(attribute.name, ">", cut) for cut in below] + [Atom(attribute.name, "<=", cut) for cut in above]
    return And(*bounds) if bounds else ~Atom(attribute.name, "missing")
