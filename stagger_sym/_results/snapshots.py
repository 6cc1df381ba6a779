"""Taking a snapshot of the search. It keeps few characterizations, so that a picture of them stays legible."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from sympy.logic.boolalg import Boolean

from stagger_sym._evidence import Counts
from stagger_sym._results.concept import Characterization
from stagger_sym._results.history import Journal, Snapshot
from stagger_sym._search.lineage import Lineage, Node

MAX_SELECTED = 20  # or else the ancestry and this many more
LEAST_OTHERS = 5
# In order of priority: the concept's ancestry, nearest first; the concepts that it replaced; the strongest others;
# and the latest to be put on trial, retracted and pruned. All but the first bring their sponsors.
MAX_ANCESTRY = 60
FORMER_CONCEPTS = 2
STRONGEST_OTHERS = 3
LATEST_OF_A_STATUS = 1
LATEST_MOVES = 200
# A picture with fewer is filled up with more of the strongest.
ENOUGH_SELECTED = 14


def describe(lineage: Lineage, node: Node, counts: Counts) -> Characterization:
    return Characterization(*node, lineage.status(node), counts, lineage.operator(node), tuple(lineage.sponsors(node)))


def take_snapshot(
    lineage: Lineage,
    journal: Journal,
    row: int,
    concept: Node | None,
    frontier: Sequence[Characterization],
    describe_all: Callable[[list[Node]], list[Characterization]],
) -> Snapshot:
    """`describe_all` counts the nodes that are off the frontier."""
    described = {item.node: item for item in frontier}
    shown = worth_showing(lineage, journal, concept, list(described))
    described |= {item.node: item for item in describe_all([node for node in shown if node not in described])}
    # An expression may have been proposed twice, and is then as alive as its livelier node.
    live = {item.expr: item.status for item in reversed(frontier) if item.is_live}
    items = [described[node] for node in shown]
    for at, item in enumerate(items):
        if live.get(item.expr, item.status) != item.status:
            items[at] = replace(item, status=live[item.expr])
    return Snapshot(row, concept, tuple(items))


def recounted(snapshot: Snapshot, row: int, counts: list[Counts]) -> Snapshot:
    """The same characterizations at a later row. `replace` would take four times as long."""
    items = (
        Characterization(item.expr, item.born, item.status, own, item.operator, item.sponsors)
        for item, own in zip(snapshot.characterizations, counts, strict=True)
    )
    return Snapshot(row, snapshot.concept, tuple(items))


def worth_showing(lineage: Lineage, journal: Journal, concept: Node | None, frontier: Sequence[Node]) -> list[Node]:
    """`frontier` is strongest first. One node stands for one function, however often it was proposed."""
    chosen: dict[Boolean, Node] = {}
    for node in islice(_nearest_ancestry(lineage, concept), MAX_ANCESTRY):
        chosen.setdefault(node.expr, node)

    most = max(MAX_SELECTED, len(chosen) + LEAST_OTHERS)

    def choose(candidates: Iterable[Node], count: int, room: int = most) -> None:
        for node in islice((node for node in candidates if node.expr not in chosen and node in lineage.graph), count):
            family = [member for member in (node, *lineage.sponsors(node)) if member.expr not in chosen]
            if len(chosen) + len(family) <= room:
                chosen.update((member.expr, member) for member in reversed(family))

    live = {node.expr: node for node in reversed(frontier)}
    choose((live.get(node.expr, node) for node in _former_concepts(journal)), FORMER_CONCEPTS)
    choose(frontier, STRONGEST_OTHERS)
    shown_last = [item.node for last in journal.snapshots[-1:] for item in last.characterizations if item.is_live]
    moved = dict.fromkeys([*shown_last, *(move.node for move in reversed(lineage.moves[-LATEST_MOVES:]))])
    latest = [live.get(node.expr, node) for node in moved if node in lineage.graph and lineage.operator(node)]
    for status in "trial", "retracted", "pruned":
        choose((node for node in latest if lineage.status(node) == status), LATEST_OF_A_STATUS)
    choose(frontier, ENOUGH_SELECTED, room=ENOUGH_SELECTED)
    return list(chosen.values())


def _nearest_ancestry(lineage: Lineage, node: Node | None) -> Iterator[Node]:
    """The node, its sponsors, then theirs, and so on."""
    found = [node] if node else []
    for descendant in found:
        yield descendant
        found += [sponsor for sponsor in lineage.sponsors(descendant) if sponsor not in found]


def _former_concepts(journal: Journal) -> Iterator[Node]:
    shifts = [change for change in journal.changes if change.kind != "noise"]
    for shift in reversed(shifts[-FORMER_CONCEPTS:]):
        earlier = [snapshot.concept for snapshot in journal.snapshots if snapshot.row <= shift.onset]
        yield from filter(None, earlier[-1:])
