"""Which changes an exit status must tell of. They stay in the model's bookmark until one has."""

from __future__ import annotations

import typing

from sympy.logic.boolalg import Boolean

from stagger_sym._data.matching import matches
from stagger_sym._errors import StaggerError
from stagger_sym._logic.atoms import Atom
from stagger_sym._logic.binding import ColumnFacts, bound
from stagger_sym._logic.parsing import as_written
from stagger_sym._models.keyed import KeyedModels, by_key
from stagger_sym._models.model import Model
from stagger_sym._results.bookmark import Bookmark
from stagger_sym._results.change import Change, ChangeKind

ANY_LASTING_CHANGE = "kind != 'noise'"

_FACTS = {
    "kind": ColumnFacts(False, typing.get_args(ChangeKind)),
    "rise": ColumnFacts(True),
    "share": ColumnFacts(True),
}

Ids = dict[str, list[int]]  # by key


class Alerts:
    """A change is told once: when it has been reported or revised, still stands, and meets the condition."""

    def __init__(self, models: Model | KeyedModels, condition: str, last: Bookmark | None) -> None:
        self._models = by_key(models)
        self._condition = _as_condition(condition)
        self._untold = last.untold if last else {}
        self._told: dict[str, set[int]] = {}
        self._marks: dict[str, tuple[int, int]] = {}  # how many changes and events there were at the start
        for key, model in self._models.items():
            met = {change.id for change in model.changes if self._meets(change)}
            told = (last.told or {}).get(key, []) if last else []
            self._told[key] = met.difference(self._untold.get(key, ())).union(told)
            journal = model._learner.journal
            self._marks[key] = journal.changes_reported, journal.events_logged

    def due(self) -> dict[str, list[Change]]:
        due = {key: list(filter(self._meets, changes)) for key, changes in self._news().items()}
        return {key: changes for key, changes in due.items() if changes}

    def untold(self, *, finished: bool) -> Ids:
        """Until the run has finished, any may yet come to meet the condition."""
        changes = self.due() if finished else self._news()
        return {key: [change.id for change in own] for key, own in changes.items() if own}

    def told(self) -> Ids:
        """Of the changes that the models still hold."""
        held = {key: {change.id for change in self._models[key]._learner.journal.changes} for key in self._told}
        return {key: sorted(ids & held[key]) for key, ids in self._told.items() if ids & held[key]}

    def mark_as_told(self) -> None:
        for key, changes in self.due().items():
            self._told.setdefault(key, set()).update(change.id for change in changes)

    def _news(self) -> dict[str, list[Change]]:
        news = {}
        for key, model in self._models.items():
            changes = [change for change in model.changes if change.id not in self._told.get(key, ())]
            reported, logged = self._marks.get(key, (0, 0))
            touched = {event.change.id for event in model._learner.journal.events_since(logged)}
            touched.update(self._untold.get(key, ()))
            news[key] = [change for change in changes if change.id > reported or change.id in touched]
        return news

    def _meets(self, change: Change) -> bool:
        return bool(matches(self._condition, {name: getattr(change, name) for name in _FACTS}))


def _as_condition(text: str) -> Boolean:
    for atom in as_written(text).atoms(Atom):
        if atom.attribute not in _FACTS:
            raise StaggerError(f"--alert can ask about a change's kind, rise and share, not {atom.attribute!r}")
        if atom.is_threshold and atom.attribute != "kind" and abs(atom.value) > 1:
            raise StaggerError(f"in --alert, {atom.attribute} is at most 1, so write 5 points as 0.05")
        if atom.attribute == "kind" and not set(atom.values) <= set(typing.get_args(ChangeKind)):
            raise StaggerError("in --alert, kind is drift, recurrence or noise; an episode is noise")
    return bound(text, _FACTS)
