"""What a change is about. `Change` is one type for users and in files, and holds either of two things.

A *rule's* change was found from a sharp rule's errors: the rule was replaced, or it stays with more noise.
A *rate's* change was found by the scan: among some rows, the rate of the label moved.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from sympy import Xor, true
from sympy.logic.boolalg import Boolean

if TYPE_CHECKING:
    from stagger_sym._results.change import Change

# Gives whether an expression holds: a boolean for a row, or an array of them for many.
Matcher = Callable[[Boolean], Any]


@dataclass(frozen=True)
class ReplacedRule:
    before: Boolean
    after: Boolean

    @property
    def where(self) -> Boolean:
        return Xor(self.before, self.after)

    def affects(self, matches: Matcher) -> Any:
        return matches(self.before) != matches(self.after)


@dataclass(frozen=True)
class NoisyRule:
    rule: Boolean

    @property
    def where(self) -> Boolean:
        return true

    def affects(self, matches: Matcher) -> Any:
        return matches(true)


@dataclass(frozen=True)
class MovedRate:
    where: Boolean

    def affects(self, matches: Matcher) -> Any:
        return matches(self.where)


Subject = ReplacedRule | NoisyRule | MovedRate


def subject_of(change: Change) -> Subject:
    if is_of_rate(change):
        return MovedRate(change.moved)
    if replaces_rule(change):
        return ReplacedRule(change.before.expr, change.after.expr)
    return NoisyRule(change.after.expr)


def is_of_rate(change: Change) -> bool:
    return change.moved is not None


def replaces_rule(change: Change) -> bool:
    return not is_of_rate(change) and change.kind != "noise"


def is_noisy_rule(change: Change) -> bool:
    return not is_of_rate(change) and change.kind == "noise"
