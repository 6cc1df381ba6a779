"""The search from one snapshot to the next: what the rule lost on the way, and what each lasting change did to it."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from sympy import false
from sympy.logic.boolalg import Boolean

from stagger_sym._evidence import Counts
from stagger_sym._logic.forms import to_form
from stagger_sym._logic.wording import in_words
from stagger_sym._results.change import Change
from stagger_sym._results.concept import Characterization
from stagger_sym._results.history import Snapshot
from stagger_sym._results.terms import term_exprs
from stagger_sym._search.lineage import Move, Node, Operator, Status
from stagger_sym._views.changes import text_of
from stagger_sym._views.given import edits_between
from stagger_sym._views.rates import RateText
from stagger_sym._views.search_text import SearchText

# Past this many nodes, a rule's ancestry is drawn by itself, since the columns of Figure 1 would scatter it.
MOST_IN_COLUMNS = 9
# A picture gets this many of the retractions that the snapshot left out.
MOST_ADDED = 6


class Effect(NamedTuple):
    """Of a lasting change on the rule. The steps are the one that shows this, and one with the rule before."""

    number: int
    before: int
    step: int
    words: str


class Scene(NamedTuple):
    """What one picture shows."""

    snapshot: Snapshot
    lost: tuple[Move, ...] = ()  # the retractions of earlier rules and of their terms
    effects: tuple[Effect, ...] = ()
    new_terms: frozenset[Boolean] = frozenset()  # since before the last of those changes


class SearchSteps:
    def __init__(self, search: SearchText) -> None:
        self.search = search
        self.model = search.model
        self.snapshots = search.model.record.snapshots

    @cached_property
    def effects(self) -> dict[int, Effect]:
        """By the change's id."""
        return {change.id: self._effect(number, change) for number, change in enumerate(self.model.lasting, start=1)}

    def step_after(self, row: int) -> int:
        return min(bisect_right(self.snapshots, row, key=lambda snapshot: snapshot.row), len(self.snapshots) - 1)

    def moves(self, step: int) -> list[Move]:
        """Since the step before."""
        start = self.snapshots[step - 1].row if step else 0
        return [move for move in self.search.lineage.moves if start <= move.row < self.snapshots[step].row]

    def scene(self, step: int) -> Scene:
        """The last step also recalls the latest change."""
        snapshot = self.snapshots[step]
        effects = [effect for effect in self.effects.values() if effect.step == step]
        if snapshot is self.snapshots[-1] and not effects:
            effects = list(self.effects.values())[-1:]
        earlier = [self.snapshots[at] for at in (max(step - 1, 0), *(effect.before for effect in effects[-1:]))]
        parts = {node for past in earlier for node in _rule_and_terms(past)}
        retractions = [move for move in self.search.lineage.moves if move.kind == "retract"]
        lost = [move for move in retractions if move.node in parts and earlier[-1].row <= move.row < snapshot.row]
        of_step = [move for move in self.moves(step) if move.kind == "retract"]
        lost += [move for move in of_step if move not in lost and (move.node in parts or len(of_step) <= 2)]
        drawn = {item.expr: item for item in snapshot.characterizations}
        for item in self._left_out(lost[-MOST_ADDED:], snapshot):
            drawn.setdefault(item.expr, item)
        new_terms = set(term_exprs(_rule(snapshot))) - set(term_exprs(_rule(earlier[-1]))) if effects else set()
        whole = replace(snapshot, characterizations=tuple(drawn.values()))
        return Scene(whole, tuple(lost), tuple(effects), frozenset(new_terms))

    def _left_out(self, retractions: list[Move], snapshot: Snapshot) -> Iterator[Characterization]:
        """They were not counted then. In Figure 1's columns there is room for the sponsors that came back too."""
        for move in retractions:
            yield Characterization(*move.node, "retracted", Counts(), move.operator, move.sponsors)
        if not needs_own_layout(snapshot):
            for node in (sponsor for move in retractions for sponsor in move.sponsors):
                yield Characterization(*node, self._status(node, snapshot.row), Counts(), self._operator(node))

    def _status(self, node: Node, stop: int) -> Status:
        for move in reversed(self.search.lineage.moves):
            if move.row < stop and move.node == node:
                return move.status
            if move.row < stop and move.kind == "retract" and node in move.sponsors:
                break
        return "trial" if self._operator(node) else "established"

    def _operator(self, node: Node) -> Operator | None:
        lineage = self.search.lineage
        return lineage.operator(node) if node in lineage.graph else None

    def _effect(self, number: int, change: Change) -> Effect:
        """For a rate: the first new rule after it was noticed, before the next was; or the last since it began."""
        model = self.model
        first = self.step_after(change.detected)
        text = text_of(model, change)
        if not isinstance(text, RateText):
            when = f"from {model.began(change.onset)}, was noticed at {model.when(change.detected)}"
            words = f"Change {number}, {when}: {self._edits(change.before.expr, change.after.expr)}"
            return Effect(number, max(self.step_after(change.onset) - 1, 0), first, words)
        later = [other.detected for other in model.lasting if other.detected > change.detected]
        stop = max(self.step_after(min(later)), first + 1) if later else len(self.snapshots)
        noticed = f"Change {number}: {text.sentence} It was noticed at {model.when(change.detected)}."
        earlier = range(self.step_after(change.onset) + 1, first)
        for step in *range(max(first, 1), stop), *reversed(earlier):
            old = _rule(self.snapshots[step - 1])
            new = _rule(self.snapshots[step])
            if old != new:
                already = " The rule had moved already." * (step < first)
                return Effect(number, step - 1, step, f"{noticed}{already} {self._replacement(old, new, step)}")
        concept = self.snapshots[first].concept
        is_built = concept is not None and self._operator(concept) is not None
        dating = f", which was proposed at {model.when(concept.born)}" if concept and is_built else ""
        nothing = f"It {'did' if later else 'has so far done'} nothing to the rule{dating}."
        return Effect(number, max(first - 1, 0), first, f"{noticed} {nothing}")

    def _replacement(self, old: Boolean, new: Boolean, step: int) -> str:
        snapshot = self.snapshots[step]
        rows = [move.row for move in self.moves(step) if move.kind == "establish" and move.node == snapshot.concept]
        when = f"At {self.model.when(rows[0])}" if rows else f"By {self.model.when(snapshot.row - 1)}"
        return f"{when} {self._edits(old, new)}"

    def _edits(self, old: Boolean, new: Boolean) -> str:
        if not to_form(new).size:
            return "no rule was left."
        edits = edits_between(self.model, old, new) if to_form(old).size else []
        return f"a new rule took over. It {'; it '.join(edits)}." if edits else f"the rule became “{in_words(new)}”."


def ancestry(snapshot: Snapshot) -> list[Characterization]:
    """The rule, and all that it was built from."""
    items = {item.expr: item for item in snapshot.characterizations}
    found = [items[snapshot.concept.expr]] if snapshot.concept and snapshot.concept.expr in items else []
    for item in found:
        found += [items[one.expr] for one in item.sponsors if one.expr in items and items[one.expr] not in found]
    return found


def needs_own_layout(snapshot: Snapshot) -> bool:
    return len(ancestry(snapshot)) > MOST_IN_COLUMNS


def _rule(snapshot: Snapshot) -> Boolean:
    return snapshot.concept.expr if snapshot.concept else false


def _rule_and_terms(snapshot: Snapshot) -> list[Node]:
    exprs = {_rule(snapshot), *term_exprs(_rule(snapshot))}
    return [item.node for item in ancestry(snapshot) if item.expr in exprs]
