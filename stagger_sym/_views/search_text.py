"""The search in words: a characterization's weights, how the rule was built, and what was retracted."""

from __future__ import annotations

from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from stagger_sym._evidence import ZERO_CORRECTION, Counts
from stagger_sym._logic.wording import in_words
from stagger_sym._results.concept import Characterization
from stagger_sym._search.lineage import Error, Move, Node
from stagger_sym._views.dates import row_range
from stagger_sym._views.formatting import STATUS_WORDS, counted, weight
from stagger_sym._views.model_text import ModelText

# A derivation gives this many of the latest moves, and counts the rest.
MAX_MOVES = 30
NO_WEIGHT = "\N{EN DASH}"


class MoveText(NamedTuple):
    operator: str
    sponsors: list[str]
    result: str
    status: str


class SearchText:
    def __init__(self, model: ModelText) -> None:
        self.model = model
        self.lineage = model.record.lineage
        # The paper's learner starts each count of its frontier above zero.
        self.initial_count = int(model.record.settings.get("initial_count") or 0)

    def counts(self, item: Characterization) -> Counts:
        """Of rows, and nothing else."""
        return Counts(*(max(count - self.initial_count * item.is_live, 0) for count in item.counts))

    def rows(self, item: Characterization, stop: int) -> str:
        """Those that it had been counted on after `stop` rows."""
        total = self.counts(item).total
        if self.model.record.source.is_weighted:
            return f"the latest {counted(total, 'row')}"
        return row_range(stop - total, stop) if total else "no rows"

    def matches(self, item: Characterization) -> str:
        counts = self.counts(item)
        return f"{counts.matched:,} of {counts.total:,}"

    def weights(self, item: Characterization) -> tuple[float | None, float | None]:
        """LS and LN. A side that no row fell on has no weight."""
        counts = self.counts(item)
        return item.ls if counts.matched else None, item.ln if counts.matched < counts.total else None

    def weight_cells(self, item: Characterization) -> list[str]:
        return [NO_WEIGHT if each is None else weight(each) for each in self.weights(item)]

    def weights_in_words(self, item: Characterization) -> str:
        ls, ln = self.weights(item)
        if not self.counts(item).total:
            return "no rows yet" if item.counts.total else "not counted"
        return f"{f'LS {weight(ls)}' if ls else 'no match'} · {f'LN {weight(ln)}' if ln else 'no miss'}"

    def arithmetic(self, item: Characterization) -> str:
        """How LS and LN follow from the four counts."""
        counts = item.counts
        extra = 0 if all(counts) else ZERO_CORRECTION
        hit, missed, false_alarm, rejected = (count + extra for count in counts)
        ratios = ("LS", hit, false_alarm), ("LN", missed, rejected)
        sums = [
            f"{name} = ({first:,.12g} / {hit + missed:,.12g}) / ({second:,.12g} / {false_alarm + rejected:,.12g})."
            for (name, first, second), weighs in zip(ratios, self.weights(item), strict=True)
            if weighs
        ]
        if self.initial_count and item.is_live:
            sums.append(f"Each count has {self.initial_count} added.")
        return " ".join(sums) + " One count is 0, so each has a half added." * bool(extra and sums)

    def derivation(self) -> list[tuple[str, list[MoveText]]]:
        """How the rule was built, from the sponsorship DAG: oldest first, each row with the moves made there."""
        lineage = self.lineage
        concept = self.model.record.concept_node
        if concept is None:
            return [("There is no rule yet.", [])]
        nodes = [node for node in reversed(lineage.ancestry(concept)) if lineage.operator(node)]
        if not nodes:
            return [("The rule is a simple characterization, so it needed no sponsors.", [])]

        def move(node: Node) -> MoveText:
            facts = lineage.graph.nodes[node]
            sponsors = [in_words(each.expr) for each in lineage.sponsors(node)]
            return MoveText(facts["operator"], sponsors, in_words(node.expr), STATUS_WORDS[facts["status"]])

        earlier = nodes[:-MAX_MOVES]
        latest = nodes[-MAX_MOVES:]
        steps: list[tuple[str, list[MoveText]]] = []
        if earlier:
            steps.append((f"After {counted(len(earlier), 'earlier move')}:", []))
        for (row, error), made in groupby(latest, key=lambda node: (node.born, lineage.graph.nodes[node]["error"])):
            steps.append((f"{self.cause(row, error)} led to:", list(map(move, made))))
        return steps

    def cause(self, row: int, error: Error | None) -> str:
        """What set off the moves at a row."""
        wrong = f"an error of {error} (wrongly expected {self.model.label(error == 'commission')})"
        return f"At {self.model.when(row)}, {wrong if error else 'a search'}"

    def retraction(self, item: Characterization, stop: int) -> Move | None:
        """The move that had left it retracted after `stop` rows, if that is still held."""
        moves = self._retractions.get(item.node, []) if item.status == "retracted" else []
        return next((move for move in reversed(moves) if move.row < stop), None)

    def why_retracted(self, move: Move) -> str:
        """What follows "retracted"."""
        judged = "" if move.since is None else f", judged on {row_range(move.since, move.row + 1)}"
        return f"at {self.model.when(move.row)}{judged}{f': {move.reason}' if move.reason else ''}."

    @cached_property
    def _retractions(self) -> dict[Node, list[Move]]:
        found: dict[Node, list[Move]] = {}
        for move in self.lineage.moves:
            if move.kind == "retract":
                found.setdefault(move.node, []).append(move)
        return found
