"""The report's replay: the search space at each snapshot, and the moves that led to it."""

from __future__ import annotations

import re
from collections import Counter
from typing import Any

from sympy.logic.boolalg import Boolean

from stagger_sym._logic.wording import in_words
from stagger_sym._results.change import Change
from stagger_sym._results.concept import Characterization
from stagger_sym._results.history import Snapshot
from stagger_sym._search.lineage import Move
from stagger_sym._views.dates import row_range
from stagger_sym._views.dot import inline_svgs
from stagger_sym._views.formatting import STATUS_WORDS, clipped, counted, listed, weight
from stagger_sym._views.search_space import picture
from stagger_sym._views.search_steps import Scene, SearchSteps
from stagger_sym._views.search_text import SearchText

MAX_COLUMNS = 5
MAX_WORDS_LENGTH = 600
MAX_EFFECTS = 3

# Graphviz repeats these on every line of text, and the page's style sheet says them once.
_REPEATED = re.compile(r' (xml:space|text-anchor|font-family)="[^"]*"|<title>[^<]*</title>')
_MOVE_WORDS = {"propose": "proposed", "establish": "established", "prune": "pruned", "retract": "retracted"}


class _Ids(dict[Boolean, str]):
    """The page names each expression once, and refers to it by an id."""

    def __missing__(self, expr: Boolean) -> str:
        return self.setdefault(expr, f"n{len(self)}")


class Replay:
    def __init__(self, search: SearchText) -> None:
        self.search = search
        self.model = search.model
        self.steps = SearchSteps(search)
        self.scenes = [self.steps.scene(step) for step in range(len(self.steps.snapshots))]
        self._ids = _Ids()

    def pictures(self) -> list[str]:
        dots = [picture(self.search, scene, self._ids, MAX_COLUMNS).source for scene in self.scenes]
        return [_REPEATED.sub("", svg) for svg in inline_svgs(dots)]

    def step_of(self, change: Change) -> int:
        """The one that shows what it did to the rule. For noise, the first after it was noticed."""
        effect = self.steps.effects.get(change.id)
        return effect.step if effect else self.steps.step_after(change.detected)

    def data(self) -> dict[str, Any]:
        """What the page's script shows beside each picture."""
        steps = [self._step(step, scene) for step, scene in enumerate(self.scenes)]
        ids = dict(self._ids)
        moves = [(ids[move.expr], move.row, move.kind) for move in self.search.lineage.moves if move.expr in ids]
        words = {id_: clipped(in_words(expr), MAX_WORDS_LENGTH) for expr, id_ in ids.items()}
        return {"words": words, "steps": steps, "moves": moves, "moveWords": _MOVE_WORDS}

    def _step(self, step: int, scene: Scene) -> dict[str, Any]:
        ids = self._ids
        snapshot = scene.snapshot
        date = self.model.date(snapshot.row - 1)
        about = "about " * (snapshot.row - 1 not in self.model.record.source.times)
        moves = self.steps.moves(step)
        return {
            "row": snapshot.row,
            "title": f"After {counted(snapshot.row, 'row')}" + f" ({about}{date})" * bool(date),
            "effects": [clipped(effect.words, 3 * MAX_WORDS_LENGTH) for effect in scene.effects[-MAX_EFFECTS:]],
            "moves": self._tally(moves, self.scenes[step - 1].snapshot.row if step else 0, snapshot.row),
            "retractions": [self._retraction(move, snapshot) for move in scene.lost],
            "others": self._other_moves(moves, scene),
            "elections": [self._election(move) for move in moves if move.nominees],
            "concept": snapshot.concept and ids[snapshot.concept.expr],
            "nodes": {ids[item.expr]: self._facts(item, snapshot.row) for item in snapshot.characterizations},
        }

    def _retraction(self, move: Move, snapshot: Snapshot) -> dict[str, Any]:
        is_back = any(item.expr == move.expr and item.is_live for item in snapshot.characterizations)
        why = self.search.why_retracted(move) + " It has come back since." * is_back
        return {"id": self._ids[move.expr], "why": why, "sponsors": [self._ids[one.expr] for one in move.sponsors]}

    def _other_moves(self, moves: list[Move], scene: Scene) -> list[tuple[str, str]]:
        """What was decided of the nodes in the picture."""
        drawn = {item.node for item in scene.snapshot.characterizations}
        decided = (move for move in moves if move.node in drawn and move.kind != "propose" and move not in scene.lost)
        return [(self._ids[move.expr], f"{_MOVE_WORDS[move.kind]} at {self.model.when(move.row)}.") for move in decided]

    def _tally(self, moves: list[Move], start: int, stop: int) -> str:
        if start == stop:
            return ""
        lineage = self.search.lineage
        kinds = Counter[str](move.kind for move in moves)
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
        search = self.search
        graph = self.search.lineage.graph
        error = graph.nodes[item.node]["error"] if item.node in graph else None
        origin = f"{search.cause(item.born, error)} led to it, as {item.operator} of:"
        retraction = search.retraction(item, stop)
        return {
            "status": f"retracted {search.why_retracted(retraction)}" if retraction else STATUS_WORDS[item.status],
            "counts": search.counts(item),
            "rows": search.rows(item, stop),
            "weights": [each and float(f"{each:.4g}") for each in search.weights(item)],
            "weighed": search.weights_in_words(item),
            "arithmetic": search.arithmetic(item),
            "origin": origin if item.operator else "It was built from no others.",
            "sponsors": [self._ids[sponsor.expr] for sponsor in item.sponsors],
        }
