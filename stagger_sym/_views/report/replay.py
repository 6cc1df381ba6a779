"""The report's replay: the search space at each snapshot, and the moves that led to it."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections import Counter
from typing import Any

from sympy.logic.boolalg import Boolean

from stagger_sym._logic.wording import in_words
from stagger_sym._results.change import Change
from stagger_sym._results.concept import Characterization
from stagger_sym._results.history import Snapshot
from stagger_sym._results.subjects import is_of_rate
from stagger_sym._search.lineage import Move
from stagger_sym._views.dates import row_range
from stagger_sym._views.dot import inline_svgs
from stagger_sym._views.formatting import STATUS_WORDS, clipped, counted, listed, weight
from stagger_sym._views.search_space import picture
from stagger_sym._views.search_text import SearchText

MAX_COLUMNS = 5
MAX_WORDS_LENGTH = 600

# Graphviz repeats these on every line of text, and the page's style sheet says them once.
_REPEATED = re.compile(r' (xml:space|text-anchor|font-family)="[^"]*"|<title>[^<]*</title>')
_MOVE_WORDS = {"propose": "proposed", "establish": "established", "prune": "pruned", "retract": "retracted"}


class _Ids(dict[Boolean, str]):
    """The page names each expression once, and refers to it by an id."""

    def __missing__(self, expr: Boolean) -> str:
        return self.setdefault(expr, f"n{len(self)}")


class Replay:
    def __init__(self, search: SearchText) -> None:
        self.search, self.model, record = search, search.model, search.model.record
        self.snapshots = [*(past for past in record.journal.snapshots if past.row < record.rows), record.snapshot]
        self._ids = _Ids()

    def pictures(self) -> list[str]:
        dots = [picture(self.search, snapshot, self._ids, MAX_COLUMNS).source for snapshot in self.snapshots]
        return [_REPEATED.sub("", svg) for svg in inline_svgs(dots)]

    def step_of(self, change: Change) -> int:
        """The first step after the onset. A rule is replaced only when that is noticed, so for it, after that."""
        row = change.onset if is_of_rate(change) else change.detected
        return min(bisect_right(self.snapshots, row, key=lambda snapshot: snapshot.row), len(self.snapshots) - 1)

    def data(self) -> dict[str, Any]:
        """What the page's script shows beside each picture."""
        starts = [0, *(snapshot.row for snapshot in self.snapshots)]
        steps = [self._step(start, snapshot) for start, snapshot in zip(starts, self.snapshots, strict=False)]
        words = {id_: clipped(in_words(expr), MAX_WORDS_LENGTH) for expr, id_ in self._ids.items()}
        return {"words": words, "steps": steps}

    def _step(self, start: int, snapshot: Snapshot) -> dict[str, Any]:
        ids, date = self._ids, self.model.date(snapshot.row - 1)
        about = "about " * (snapshot.row - 1 not in self.model.record.source.times)
        moves = [move for move in self.search.lineage.moves if start <= move.row < snapshot.row]
        live = {item.expr for item in snapshot.characterizations if item.is_live}
        retractions = [
            (ids[move.expr], self.search.why_retracted(move) + " It has come back since." * (move.expr in live))
            for move in moves
            if move.kind == "retract"
        ]
        return {
            "row": snapshot.row,
            "title": f"After {counted(snapshot.row, 'row')}" + f" ({about}{date})" * bool(date),
            "moves": self._tally(moves, start, snapshot.row),
            "retractions": retractions,
            "elections": [self._election(move) for move in moves if move.nominees],
            "concept": snapshot.concept and ids[snapshot.concept.expr],
            "nodes": {ids[item.expr]: self._facts(item, snapshot.row) for item in snapshot.characterizations},
        }

    def _tally(self, moves: list[Move], start: int, stop: int) -> str:
        if start == stop:
            return ""
        lineage, kinds = self.search.lineage, Counter[str](move.kind for move in moves)
        if lineage.moves_dropped and start <= lineage.moves[0].row:
            return f"The moves of {row_range(start, stop)} are no longer {'all ' * bool(moves)}held."
        told = [f"{kinds[kind]:,} {word}" for kind, word in _MOVE_WORDS.items() if kind in kinds]
        return f"In {row_range(start, stop)}: {listed(told) if told else 'no moves'}."

    def _election(self, move: Move) -> dict[str, Any]:
        nominees = [
            (self._ids[node.expr], matched, weight(votes), node in move.sponsors)
            for node, matched, votes in move.nominees
        ]
        cause = f"{self.search.cause(move.row, move.error)} led to {move.operator}, which proposed"
        return {"cause": cause, "result": self._ids[move.expr], "nominees": nominees}

    def _facts(self, item: Characterization, stop: int) -> dict[str, Any]:
        search, graph = self.search, self.search.lineage.graph
        error = graph.nodes[item.node]["error"] if item.node in graph else None
        origin = f"{search.cause(item.born, error)} led to it, as {item.operator} of:"
        retraction = search.retraction(item, stop)
        return {
            "status": f"retracted {search.why_retracted(retraction)}" if retraction else STATUS_WORDS[item.status],
            "counts": search.counts(item),
            "rows": search.rows(item, stop),
            "weights": [each and float(f"{each:.4g}") for each in search.weights(item)],
            "weighed": search.weights_in_words(item),
            "origin": origin if item.operator else "It was built from no others.",
            "sponsors": [self._ids[sponsor.expr] for sponsor in item.sponsors],
        }
