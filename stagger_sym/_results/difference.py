"""How two rules differ, by meaning rather than by spelling."""

from __future__ import annotations

import typing
from dataclasses import dataclass
from typing import NamedTuple

from sympy.logic.boolalg import Boolean

from stagger_sym._logic.atoms import Atom, Literal
from stagger_sym._logic.canonical import SeenValues, equivalent, implies
from stagger_sym._logic.forms import Form, to_expr, to_form

Scope = typing.Literal["same", "narrower", "wider", "opposite", "other"]


class Bound(NamedTuple):
    """One side of a numeric attribute."""

    attribute: str
    is_upper: bool


class MovedThreshold(NamedTuple):
    bound: Bound
    before: float
    after: float


@dataclass(frozen=True)
class Difference:
    scope: Scope  # of the rows that the new rule matches, against those of the old
    added: tuple[Boolean, ...] = ()
    dropped: tuple[Boolean, ...] = ()
    moved: tuple[MovedThreshold, ...] = ()


def difference(before: Boolean, after: Boolean, seen: SeenValues | None = None) -> Difference:
    scope = _scope(before, after, seen)
    if scope in ("same", "opposite"):
        return Difference(scope)
    old = conditions(before)
    new = conditions(after)
    dropped = _without(old, new, seen)
    added = _without(new, old, seen)
    dropped, added = _without_shared_values(dropped, added), _without_shared_values(added, dropped)
    moved = []
    for was, now in sorted(_same_bound(dropped, added), key=lambda pair: abs(pair[0].atom.value - pair[1].atom.value)):
        if was in dropped and now in added and was.atom.value != now.atom.value:
            dropped.remove(was)
            added.remove(now)
            moved.append(MovedThreshold(bound_of(was), was.atom.value, now.atom.value))
    return Difference(scope, tuple(map(_expr, added)), tuple(map(_expr, dropped)), tuple(sorted(moved)))


def conditions(expr: Boolean) -> list[Literal]:
    """The literals that speak for the positive label: under a NOT around the whole, each counts the other way."""
    terms, negated = to_form(expr)
    return list(dict.fromkeys(Literal(atom, is_negated != negated) for term in terms for atom, is_negated in term))


def bound_of(threshold: Literal) -> Bound:
    return Bound(threshold.atom.attribute, (threshold.atom.relation == "<=") != threshold.negated)


def _scope(before: Boolean, after: Boolean, seen: SeenValues | None) -> Scope:
    narrower = implies(after, before, seen)
    wider = implies(before, after, seen)
    if narrower or wider:
        return "same" if narrower and wider else "narrower" if narrower else "wider"
    return "opposite" if equivalent(~before, after, seen) else "other"


def _without(literals: list[Literal], others: list[Literal], seen: SeenValues | None) -> list[Literal]:
    def is_among_others(literal: Literal) -> bool:
        rivals = (other for other in others if other.atom.attribute == literal.atom.attribute)
        return any(equivalent(_expr(literal), _expr(rival), seen) for rival in rivals)

    return [literal for literal in literals if not is_among_others(literal)]


def _without_shared_values(literals: list[Literal], others: list[Literal]) -> list[Literal]:
    """A set that gained or lost values differs by those alone."""
    shared = {Literal(single, negated) for atom, negated in others for single in atom.singles}
    left = []
    for atom, negated in literals:
        own = [single for single in atom.singles if Literal(single, negated) not in shared]
        if own:
            values = [single.value for single in own]
            left.append(Literal(Atom(atom.attribute, "in", values) if atom.values else atom, negated))
    return left


def _same_bound(old: list[Literal], new: list[Literal]) -> list[tuple[Literal, Literal]]:
    pairs = ((was, now) for was in old for now in new if was.atom.is_threshold and now.atom.is_threshold)
    return [(was, now) for was, now in pairs if bound_of(was) == bound_of(now)]


def _expr(literal: Literal) -> Boolean:
    return to_expr(Form(((literal,),)))
