"""One story for all classes. Their own changes that coincide are one change, which says who lost and who gained."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Protocol

import numpy as np
from sympy import false

from stagger_sym._changes.blocks import BLOCK_ROWS
from stagger_sym._changes.episodes import BEYOND_CHANCE
from stagger_sym._changes.steps import NEEDED
from stagger_sym._data.kept import KeptRows
from stagger_sym._data.schema import Schema
from stagger_sym._evidence import Counts
from stagger_sym._learners.classes.figures import ClassFigures
from stagger_sym._learners.classes.one_class import ClassLearner
from stagger_sym._logic.atoms import Atom
from stagger_sym._logic.forms import to_form
from stagger_sym._results.change import Change, Link
from stagger_sym._results.concept import Concept
from stagger_sym._results.history import Journal

# Only this many of the latest lasting changes are counted again, and as many episodes.
RECOUNTED = 8
# Past this many of the classes' own changes, the oldest are final.
MOST_LINKS = 256
# Two changes coincide if one began within the other's range, widened by its own length and this many rows.
NEAR_ROWS = 2 * BLOCK_ROWS
# While a change is younger than this, its rows are named again at every multiple of that.
YOUNG_ROWS = 4096
RENAMING_ROWS = 1024

_NO_RULE = Concept(false, Counts())


class Classes(Protocol):
    schema: Schema
    journal: Journal

    @property
    def classes(self) -> list[ClassLearner]: ...

    def kept_rows(self) -> KeptRows: ...


@dataclass
class SharedStory:
    links: list[Link] = field(default_factory=list)  # the classes' own changes, as they were last told
    heard: list[int] = field(default_factory=list)  # by class: how many of its events have been taken in

    def follow_events(self, learner: Classes) -> None:
        """In the order of their rows, so that it makes no difference where a block of rows has ended."""
        self.heard += [0] * (len(learner.classes) - len(self.heard))
        news = []
        for code, member in enumerate(learner.classes):
            news += [(event.row, code, event.number, event) for event in member.journal.events_since(self.heard[code])]
            self.heard[code] = member.journal.events_logged
        news.sort(key=lambda one: one[:3])
        for row, of_row in groupby(news, key=lambda one: one[0]):
            self._tell(
                learner, row + 1, [(code, event.change, event.kind != "withdrawn") for _, code, _, event in of_row]
            )

    def follow_changes(self, learner: Classes) -> None:
        """Evidence grows without an event, and so do the rows that a change is named by."""
        fresher = [
            (link.code, change, True)
            for link in self.links
            for change in learner.classes[link.code].journal.changes
            if not link.told_as and change.id == link.change.id and change.evidence > link.change.evidence
        ]
        now = learner.classes[0].store.rows if learner.classes else 0
        if now % RENAMING_ROWS == 0:
            young = (link for link in self.links if link.told_as and now - link.change.onset < YOUNG_ROWS)
            fresher += [(link.code, link.change, True) for link in young if link.change.kind != "noise"]
        if fresher:
            self._tell(learner, now, fresher)

    def recount(self, learner: Classes) -> None:
        _recount(learner.journal, ClassFigures(learner.schema, learner.kept_rows()))

    def atoms(self, learner: Classes) -> set[Atom]:
        return {atom for change in _latest(learner.journal) for atom in to_form(change.where).atoms}

    def _take_in(self, code: int, change: Change, stands: bool) -> None:
        old = next((link for link in self.links if (link.code, link.change.id) == (code, change.id)), None)
        self.links = [link for link in self.links if link is not old]
        if stands:
            self.links.append(Link(code, replace(change, examples=()), old.told_as if old else 0))

    def _tell(self, learner: Classes, now: int, own: list[tuple[int, Change, bool]]) -> None:
        """As of this many rows. `own` are changes of classes, each with its class and whether it stands."""
        told = {link.told_as for link in self.links}
        news = {(code, change.id) for code, change, _ in own}
        touched = {link.told_as for link in self.links if (link.code, link.change.id) in news}
        for one in own:
            self._take_in(*one)
        kept = learner.kept_rows().between(0, now)
        teller = _Teller(learner.journal, ClassFigures(learner.schema, kept), now, int(kept.label_codes.max()) + 1)
        groups = sorted(_grouped(self.links), key=lambda group: group[0].change.onset)
        # A change goes when its last link does, or when it turns out to be part of an earlier one.
        teller.withdraw(told.difference(group[0].told_as for group in groups))
        self.links = []
        for group in groups:
            is_news = group[0].told_as in touched or any((link.code, link.change.id) in news for link in group)
            told_as = teller.tell(group) if is_news else teller.id_of(group)
            self.links += (replace(link, told_as=told_as) for link in group)
        while len(self.links) > MOST_LINKS:
            del self.links[: len(groups.pop(0))]
        _recount(learner.journal, teller.figures)


class _Teller:
    """Writes groups of links to the journal as changes, as of `now` rows of so many classes."""

    def __init__(self, journal: Journal, figures: ClassFigures, now: int, classes: int) -> None:
        self.figures = figures
        self._journal = journal
        self._now = now
        self._classes = max(classes, 2)
        self._held = {change.id: change for change in journal.changes}

    def id_of(self, group: list[Link]) -> int:
        """0 if it has not been told."""
        return group[0].told_as if group[0].told_as in self._held else 0

    def withdraw(self, ids: set[int]) -> None:
        for number in sorted(ids & self._held.keys()):
            self._journal.withdraw(self._held[number], self._now - 1)

    def tell(self, group: list[Link]) -> int:
        """Revise its change, or report one if it is sure enough. Returns the id, or 0."""
        journal = self._journal
        old = self._held.get(group[0].told_as)
        if old is None and not _is_sure(group, self._classes):
            return 0
        others = [change for change in journal.changes if change is not old]
        draft = self.figures.named(_drafted(group, old, self._now), [link.change for link in group], old, others)
        draft = self.figures.counted(draft, others)
        if old is None:
            return journal.report(draft, self._now - 1).id
        return journal.revise(old, draft, self._now - 1).id


def _recount(journal: Journal, figures: ClassFigures) -> None:
    for change in _latest(journal):
        journal.revise(change, figures.counted(change, journal.changes), figures.now - 1)


def _latest(journal: Journal) -> list[Change]:
    lasting = [change for change in journal.changes if change.kind != "noise"]
    episodes = [change for change in journal.changes if change.kind == "noise"]
    return lasting[-RECOUNTED:] + episodes[-RECOUNTED:]


def _grouped(links: Sequence[Link]) -> list[list[Link]]:
    """Each joins the first group that it coincides with. One that has been told stays with its own, and leads it."""
    groups: list[list[Link]] = []
    for link in sorted(links, key=lambda link: (link.told_as or math.inf, _doubt(link.change), link.code)):
        own = (group for group in groups if link.told_as and group[0].told_as == link.told_as)
        near = (group for group in groups if _coincide(link.change, group[0].change))
        if group := next(own, None) or next(near, None):
            group.append(link)
        else:
            groups.append([link])
    return groups


def _coincide(first: Change, second: Change) -> bool:
    if (first.kind == "noise") != (second.kind == "noise"):
        return False
    if first.kind == "noise":
        return first.onset < (second.until or math.inf) and second.onset < (first.until or math.inf)
    sure, rough = sorted((first, second), key=_doubt)
    slack = _doubt(rough) + NEAR_ROWS
    return rough.onset_range[0] - slack <= sure.onset <= rough.onset_range[1] + slack


def _doubt(change: Change) -> int:
    return change.onset_range[1] - change.onset_range[0]


def _is_sure(group: list[Link], classes: int) -> bool:
    """Each class has its own chance of a false alarm, so the surest must pay for being picked from among them."""
    needed = BEYOND_CHANCE if group[0].change.kind == "noise" else NEEDED
    return max(_nats(link.change) for link in group) > needed + math.log(classes / 2)


def _nats(change: Change) -> float:
    """An episode's own evidence allows for shocks, while it is chance that many classes give more room to."""
    before = change.rate_before
    if change.kind != "noise" or change.moved is None or before is None or change.period_after is None:
        return change.evidence
    counts = change.period_after.counts
    before = min(max(before, 1e-4), 1 - 1e-4)
    pairs = (counts.confirming_positive, before), (counts.infirming_negative, 1 - before)
    return sum(rows * math.log(rows / (chance * counts.matched)) for rows, chance in pairs if rows)


def _drafted(group: list[Link], old: Change | None, now: int) -> Change:
    """With no rows named or counted yet."""
    changes = [link.change for link in group]
    lead = _best_dated(changes)
    ends = [change.until for change in changes]
    is_noise = lead.kind == "noise"
    return Change(
        kind="noise" if is_noise else "recurrence" if all(one.kind == "recurrence" for one in changes) else "drift",
        noise=lead.noise,
        onset=lead.onset,
        onset_range=lead.onset_range,
        detected=max(old.detected if old else now - 1, lead.onset),
        evidence=max(change.evidence for change in changes),
        before=_NO_RULE,
        after=_NO_RULE,
        old_rule_since=Counts(),
        disagreements=0,
        examples=(),
        recurs_from=lead.recurs_from,
        id=old.id if old else 0,
        until=None if None in ends else max(filter(None, ends)),
        pace=lead.pace,
        classes=tuple(sorted({link.code for link in group})),
    )


def _best_dated(changes: list[Change]) -> Change:
    """The middle one by onset, with each counting as far as it is sure of its own."""
    ordered = sorted(changes, key=lambda change: change.onset)
    sureness = np.cumsum([1 / (_doubt(change) + BLOCK_ROWS / 4) for change in ordered])
    return ordered[int(sureness.searchsorted(sureness[-1] / 2))]
