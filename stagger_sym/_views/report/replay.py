"""The report's replay: the search space at each snapshot, drawn so that every characterization keeps its place."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

from sympy.logic.boolalg import Boolean

from stagger_sym._logic.wording import in_words
from stagger_sym._results.concept import Characterization
from stagger_sym._results.history import Snapshot
from stagger_sym._views.dot import inline_svgs
from stagger_sym._views.formatting import STATUS_WORDS, clipped, counted, listed, wrapped
from stagger_sym._views.model_text import ModelText
from stagger_sym._views.search_space import (
    HEADING_LOOK,
    Sponsorship,
    ellipse,
    headings,
    levels,
    new_graph,
    sponsorships,
    weights_in_words,
)

MAX_COLUMNS = 5
LABEL_SIZE = 25, 5  # characters in a line, and lines
MAX_WORDS_LENGTH = 600
# If more characterizations than this moved between two steps, they are counted and not named.
MAX_NAMED = 3
# Each sweep moves every ellipse toward its neighbours, which untangles the arrows.
SWEEPS = 6
# In points.
GAP = 18
ELLIPSE_WIDTH = 190
COLUMN_PITCH = 238
LINE_HEIGHT = 15
LETTER_WIDTH = 6.4
HEADING_HEIGHT = 34
POINTS_PER_INCH = 72

# Graphviz repeats these on every line of text, and the page's style sheet says them once.
_REPEATED = re.compile(r' (xml:space|text-anchor|font-family)="[^"]*"|<title>[^<]*</title>')
_MOVE_WORDS = {"propose": "proposed", "establish": "established", "prune": "pruned", "retract": "retracted"}


class Replay:
    def __init__(self, model: ModelText) -> None:
        self.model = model
        record = model.record
        self.snapshots = [*(past for past in record.journal.snapshots if past.row < model.record.rows), record.snapshot]
        level = levels([[item.expr for item in step.characterizations] for step in self.snapshots], MAX_COLUMNS)
        self.ids = {expr: f"n{number}" for number, expr in enumerate(level)}
        self._headings = headings(level)
        self._lines = {expr: wrapped(in_words(expr, brief=True), *LABEL_SIZE) for expr in level}
        self._places = {expr: Place(level[expr], _height(self._lines[expr])) for expr in level}
        self._arrange()

    def pictures(self) -> list[str]:
        return [_REPEATED.sub("", svg) for svg in inline_svgs([self._dot(snapshot) for snapshot in self.snapshots])]

    def data(self) -> dict[str, Any]:
        """What the page's script shows beside each picture."""
        sponsors = (node.expr for step in self.snapshots for item in step.characterizations for node in item.sponsors)
        ids = dict(self.ids)
        for expr in sponsors:
            ids.setdefault(expr, f"n{len(ids)}")
        starts = [0, *(snapshot.row for snapshot in self.snapshots)]
        steps = [
            {
                "row": snapshot.row,
                "title": self._title(snapshot),
                "moves": self._moves(start, snapshot.row),
                "concept": snapshot.concept and ids.get(snapshot.concept.expr),
                "nodes": {ids[item.expr]: self._facts(item, ids) for item in snapshot.characterizations},
            }
            for start, snapshot in zip(starts, self.snapshots, strict=False)
        ]
        return {"words": {id_: clipped(in_words(expr), MAX_WORDS_LENGTH) for expr, id_ in ids.items()}, "steps": steps}

    def _arrange(self) -> None:
        places = self._places
        for step, snapshot in enumerate(self.snapshots):
            for item in snapshot.characterizations:
                places[item.expr].steps.add(step)
            for sponsor, sponsored, operator in sponsorships(snapshot):
                if operator == "NOT" and places[sponsor].column == places[sponsored].column:
                    places[sponsored].beside = places[sponsor]
                places[sponsor].neighbours.setdefault(step, []).append(places[sponsored])
                places[sponsored].neighbours.setdefault(step, []).append(places[sponsor])
        order = dict.fromkeys(expr for snapshot in reversed(self.snapshots) for expr in _sponsors_first(snapshot))
        arrange([places[expr] for expr in order])

    def _dot(self, snapshot: Snapshot) -> str:
        # The "nop" layout takes the places as given, and routes the arrows around them.
        graph = new_graph(layout="nop", splines="true", notranslate="true", esep="+2", viewport=self._view(snapshot))
        # Routing is slow with more corners.
        graph.node_attr.update(fixedsize="true", fontsize="13", samplepoints="10")
        for column, heading in self._headings.items():
            position = f"{column * COLUMN_PITCH},{HEADING_HEIGHT / 2}"
            size = {"width": _inches(ELLIPSE_WIDTH), "height": _inches(HEADING_HEIGHT / 2)}
            graph.node(f"level{column}", heading, pos=position, **HEADING_LOOK, **size)
        for item in snapshot.characterizations:
            place, name = self._places[item.expr], self.ids[item.expr]
            size = {"width": _inches(ELLIPSE_WIDTH), "height": _inches(place.height)}
            position = f"{place.column * COLUMN_PITCH},{-place.middle}"
            graph.node(name, id=name, pos=position, **size, **ellipse(item, self._lines[item.expr], snapshot))
        for arrow in sponsorships(snapshot):
            sponsor, sponsored = self.ids[arrow.sponsor], self.ids[arrow.sponsored]
            graph.edge(sponsor, sponsored, id=f"{sponsor}-{sponsored}", **arrow.look, **self._ports(arrow))
        return str(graph.source)

    def _ports(self, arrow: Sponsorship) -> dict[str, str]:
        """An arrow to a far place in its own column goes round the side. Graphviz may send it straight through."""
        start, end = self._places[arrow.sponsor], self._places[arrow.sponsored]
        is_far = abs(start.middle - end.middle) > (start.height + end.height) / 2 + 2 * GAP
        side = "e" if start.column > 0 else "w"
        return {"tailport": side, "headport": side} if start.column == end.column and is_far else {}

    def _view(self, snapshot: Snapshot) -> str:
        """Width, height, zoom and centre. All steps share the top and the sides, so nothing shifts on the screen."""
        left, right = min(self._headings) * COLUMN_PITCH, max(self._headings) * COLUMN_PITCH
        bottom = max((self._places[item.expr].bottom for item in snapshot.characterizations), default=0) + GAP
        width = max(right - left + COLUMN_PITCH, (MAX_COLUMNS - 1) * COLUMN_PITCH)
        return f"{width},{HEADING_HEIGHT + bottom},1,{(left + right) / 2},{(HEADING_HEIGHT - bottom) / 2}"

    def _title(self, snapshot: Snapshot) -> str:
        date = self.model.date(snapshot.row - 1)
        return f"After {counted(snapshot.row, 'row')}" + f" (about {date})" * bool(date)

    def _moves(self, start: int, stop: int) -> str:
        lineage = self.model.record.lineage
        if lineage.moves_dropped and start <= lineage.moves[0].row:
            return ""
        moves = [move for move in lineage.moves if start <= move.row < stop]
        moved: dict[Boolean, list[str]] = {}
        for move in moves:
            moved.setdefault(move.expr, []).append(_MOVE_WORDS[move.kind])
        if len(moved) > MAX_NAMED:
            kinds = Counter[str](move.kind for move in moves)
            told = listed(f"{kinds[kind]:,} {word}" for kind, word in _MOVE_WORDS.items() if kind in kinds)
        else:
            told = "; ".join(f"{listed(words)} “{clipped(in_words(expr), 60)}”" for expr, words in moved.items())
        return f"In the last {counted(stop - start, 'row')}: {told or 'no moves'}."

    def _facts(self, item: Characterization, ids: dict[Boolean, str]) -> dict[str, Any]:
        graph = self.model.record.lineage.graph
        error = graph.nodes[item.node]["error"] if item.node in graph else None
        cause = f", after {self.model.error(error)}," if error else ""
        origin = f"Proposed at {self.model.when(item.born)}{cause} as {item.operator} of:"
        return {
            "status": STATUS_WORDS[item.status],
            "counts": item.counts,
            "ls": float(f"{item.ls:.4g}"),
            "ln": float(f"{item.ln:.4g}"),
            "weights": weights_in_words(item),
            "origin": origin if item.operator else "A simple characterization: it was built from no others.",
            "sponsors": [ids[sponsor.expr] for sponsor in item.sponsors],
        }


@dataclass(eq=False)
class Place:
    """Where an ellipse stands. Those never on show together may share one. Lengths are in points, from the top down."""

    column: int
    height: int
    steps: set[int] = field(default_factory=set)  # those at which it is on show
    neighbours: dict[int, list[Place]] = field(default_factory=dict, repr=False)  # at each of those steps
    beside: Place | None = field(default=None, repr=False)  # a sponsor in the same column
    middle: float = 0

    @property
    def bottom(self) -> float:
        return self.middle + self.height / 2


def arrange(places: list[Place]) -> None:
    """Set each `middle`. The last picture is the one that is seen first and printed, so it has the first choice."""
    needed: Counter[tuple[int, int]] = Counter()
    for place in places:
        place.middle = needed[place.column, max(place.steps)] + place.height / 2
        needed.update({(place.column, step): place.height + GAP for step in place.steps})
    floor = max(needed.values(), default=0)
    columns = sorted({place.column for place in places}, key=lambda column: (abs(column), column))
    for column in columns * SWEEPS:
        targets = {place: _target(place.beside or place) for place in places if place.column == column}
        settled: list[Place] = []
        for place in sorted(targets, key=lambda place: (-max(place.steps), targets[place], bool(place.beside))):
            # The simple column is the fullest, so it is packed from the top.
            target = max(place.height / 2, targets[place] if column else 0)
            place.middle = _nearest_free(
                place, target, [other for other in settled if other.steps & place.steps], floor
            )
            settled.append(place)


def _target(place: Place) -> float:
    return fmean(other.middle for other in place.neighbours.get(max(place.steps), [place]))


def _nearest_free(place: Place, target: float, others: list[Place], floor: float) -> float:
    reaches = [(other.middle, (other.height + place.height) / 2 + GAP) for other in others]
    options = [target, place.height / 2, *(middle + side * reach for middle, reach in reaches for side in (-1, 1))]
    free = (
        option
        for option in options
        if option >= place.height / 2 and all(abs(option - middle) > reach - 1 for middle, reach in reaches)
    )
    return min(free, key=lambda option: (max(0, option + place.height / 2 - floor), abs(option - target)))


def _sponsors_first(snapshot: Snapshot) -> Iterator[Boolean]:
    """Depth first, which keeps each family together."""
    unvisited = {item.expr: item for item in snapshot.characterizations}

    def visit(expr: Boolean) -> Iterator[Boolean]:
        if item := unvisited.pop(expr, None):
            for sponsor in item.sponsors:
                yield from visit(sponsor.expr)
            yield expr

    for item in snapshot.characterizations:
        yield from visit(item.expr)


def _height(lines: list[str]) -> int:
    """Of an ellipse that holds these lines and the weights. The first line is the one nearest its edge."""
    half_width = max(len(lines[0]), 20) * LETTER_WIDTH / ELLIPSE_WIDTH
    return round((len(lines) + 1) * LINE_HEIGHT / math.sqrt(1 - half_width**2)) + 2


def _inches(points: float) -> str:
    return f"{points / POINTS_PER_INCH:.3f}"
