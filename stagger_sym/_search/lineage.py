"""The sponsorship DAG: which characterization sponsored which, and the backtracking that reads it."""

from __future__ import annotations

import typing
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import networkx as nx
from sympy.logic.boolalg import Boolean

from stagger_sym._logic.markup import Tabular, block, table
from stagger_sym._logic.wording import in_words

Operator = typing.Literal["AND", "OR", "NOT"]
Error = typing.Literal["commission", "omission"]
Status = typing.Literal["trial", "established", "pruned", "retracted"]
MoveKind = typing.Literal["propose", "establish", "prune", "retract"]

_STATUS_AFTER: dict[MoveKind, Status] = {
    "propose": "trial",
    "establish": "established",
    "prune": "pruned",
    "retract": "retracted",
}

# Past this many nodes off the frontier, the oldest that no live node descends from are dropped.
MAX_DEAD_NODES = 1000
# Past this many moves, the oldest are dropped.
MAX_MOVES = 4000


class Node(NamedTuple):
    """An expression with the row of its birth, so that proposing it again makes no cycle."""

    expr: Boolean
    born: int


class Nominee(NamedTuple):
    """A possible argument of an operator, by the paper's Table 3, with its votes by Table 4."""

    node: Node
    matched: bool  # in the row that was predicted wrongly
    votes: float


@dataclass(frozen=True)
class Move(Tabular):
    """One step of the search. A proposal names its sponsors; a retraction, those that came back."""

    row: int
    kind: MoveKind
    node: Node
    operator: Operator | None = None
    error: Error | None = None
    sponsors: tuple[Node, ...] = ()
    reason: str | None = None  # why it was retracted
    since: int | None = None  # the first row on which a retracted move was judged
    nominees: tuple[Nominee, ...] = ()  # of the paper learner's proposals: the leading ones. The sponsors won

    @property
    def expr(self) -> Boolean:
        return self.node.expr

    @property
    def status(self) -> Status:
        """That in which it left its node."""
        return _STATUS_AFTER[self.kind]

    def __str__(self) -> str:
        cells = self._cells()
        return f"row {cells['row']}: {cells['move']} {cells['characterization']}" + f" ({cells['why']})" * bool(
            cells["why"]
        )

    def _cells(self) -> dict[str, str]:
        sponsors = [f"“{in_words(sponsor.expr)}”" for sponsor in self.sponsors]
        why = []
        if self.kind == "propose":
            why = [f"{self.operator} of {' and '.join(sponsors)}", self.error and f"after an error of {self.error}"]
        elif self.kind == "retract":
            why = [self.reason, f"back to {' and '.join(sponsors)}"]
        move = {"row": f"{self.row:,}", "move": self.kind, "characterization": in_words(self.expr)}
        return move | {"why": "; ".join(filter(None, why))}

    def _repr_html_(self) -> str:
        nominees = [
            {
                "nominee": in_words(node.expr),
                "matched the row": "yes" if matched else "no",
                "votes": f"{votes:.3g}",
                "elected": "yes" * (node in self.sponsors),
            }
            for node, matched, votes in self.nominees
        ]
        return block(table([self._cells()]), table(nominees))


class Moves(tuple[Move, ...]):
    """A notebook shows them as a table, and any slice of them."""

    def __getitem__(self, at: typing.Any) -> typing.Any:
        picked = super().__getitem__(at)
        return Moves(picked) if isinstance(at, slice) else picked

    def _repr_html_(self) -> str | None:
        return block(table([move._cells() for move in self])) if self else None


class Graph(nx.DiGraph):  # type: ignore[type-arg]
    """Edges run from sponsor to sponsored and carry `operator`.

    Nodes carry `expr`, `born`, `status`, `order` (of creation), and the `operator` and `error` that made them,
    which are None for a simple characterization.
    """

    def add_characterization(
        self, node: Node, order: int, status: Status, operator: Operator | None, error: Error | None
    ) -> None:
        self.add_node(node, expr=node.expr, born=node.born, order=order, status=status, operator=operator, error=error)


@dataclass
class Lineage:
    graph: Graph = field(default_factory=Graph)
    moves: list[Move] = field(default_factory=list)
    moves_dropped: int = 0
    nodes_made: int = 0

    def status(self, node: Node) -> Status:
        status: Status = self.graph.nodes[node]["status"]
        return status

    def operator(self, node: Node) -> Operator | None:
        operator: Operator | None = self.graph.nodes[node]["operator"]
        return operator

    def is_live(self, node: Node) -> bool:
        return self.status(node) in ("trial", "established")

    def sponsors(self, node: Node) -> list[Node]:
        """Oldest first, as their edges were added."""
        return list(self.graph.predecessors(node))

    def ancestry(self, node: Node) -> list[Node]:
        """The node and all that it descends from, newest first."""
        return self.walk_back(node, lambda _: True)[0]

    def is_rule(self, node: Node) -> bool:
        """Whether it is made of terms: an OR, or a NOT around more than an atom."""
        operator = self.operator(node)
        return operator == "OR" or (operator == "NOT" and any(map(self.operator, self.graph.predecessors(node))))

    def terms(self, node: Node) -> list[Node]:
        """The literals and conjunctions that a rule ORs together, oldest first."""
        return [term for part in self.sponsors(node) for term in self.terms(part)] if self.is_rule(node) else [node]

    def add_simple(self, expr: Boolean, row: int) -> Node:
        """Add a characterization from the middle of the search space: established, with no sponsor."""
        node = Node(expr, row)
        if node not in self.graph:
            self._add(node, "established", None, None)
        return node

    def propose(
        self,
        expr: Boolean,
        row: int,
        operator: Operator,
        sponsors: Iterable[Node],
        error: Error | None,
        nominees: tuple[Nominee, ...] = (),
    ) -> Node:
        """Put a canonical expression on trial. Proposed twice at one row, it keeps its first sponsors."""
        node = Node(expr, row)
        if node not in self.graph:
            self._add(node, "trial", operator, error)
            self.graph.add_edges_from(((one, node) for one in sorted(sponsors, key=self._order)), operator=operator)
        self._move(Move(row, "propose", node, operator, error, tuple(self.sponsors(node)), nominees=nominees))
        return node

    def establish(self, node: Node, row: int) -> None:
        self._move(Move(row, "establish", node))

    def prune(self, node: Node, row: int) -> None:
        self._move(Move(row, "prune", node))

    def backtrack(
        self,
        failing: Node,
        row: int,
        fails: Callable[[Node], bool],
        why: Callable[[Node], tuple[str | None, int | None]] = lambda _: (None, None),
    ) -> list[Node]:
        """Retract a move, then each move behind it that `fails` too, newest first. `why` gives `reason` and `since`.

        Returns the sponsors that stand, oldest first. Those that were off the frontier compete again: a compound
        is back on trial, and a simple characterization, which is never retracted, is established.
        """
        failed, standing = self.walk_back(
            failing, lambda node: bool(self.operator(node)) and (node == failing or fails(node))
        )
        for node in failed:
            self.retract(node, row, *why(node))
        return standing

    def walk_back(self, start: Node, fails: Callable[[Node], bool]) -> tuple[list[Node], list[Node]]:
        """Judge a node, and the sponsors of each that fails, newest first. This changes nothing.

        Returns those that failed, newest first, and those that stand, oldest first.
        """
        failed: list[Node] = []
        standing: list[Node] = []
        exposed = {self._order(start): start}
        while exposed:
            node = exposed.pop(max(exposed))
            if fails(node):
                failed.append(node)
                for sponsor in self.graph.predecessors(node):
                    exposed[self._order(sponsor)] = sponsor
            else:
                standing.append(node)
        return failed, standing[::-1]

    def retract(self, node: Node, row: int, reason: str | None, since: int | None) -> None:
        sponsors = self.sponsors(node)
        self._move(Move(row, "retract", node, self.operator(node), None, tuple(sponsors), reason, since))
        for sponsor in sponsors:
            if not self.is_live(sponsor):
                self.graph.nodes[sponsor]["status"] = "trial" if self.operator(sponsor) else "established"

    def trim(self, keep: Iterable[Node] = (), *, live: bool = True) -> None:
        """Enforce the cap on nodes. Those in `keep` stay with their ancestors, and with `live`, so do all live ones."""
        if len(self.graph) <= MAX_DEAD_NODES:
            return
        needed = set(keep)
        spare = []
        for node in sorted(self.graph, key=self._order, reverse=True):
            if node in needed or (live and self.is_live(node)):
                needed.update(self.graph.predecessors(node))
            else:
                spare.append(node)
        # Dropping well below the cap keeps this from running at every call.
        self.graph.remove_nodes_from(spare[MAX_DEAD_NODES // 2 :])

    def _order(self, node: Node) -> int:
        order: int = self.graph.nodes[node]["order"]
        return order

    def _add(self, node: Node, status: Status, operator: Operator | None, error: Error | None) -> None:
        self.graph.add_characterization(node, self.nodes_made, status, operator, error)
        self.nodes_made += 1

    def _move(self, move: Move) -> None:
        self.graph.nodes[move.node]["status"] = move.status
        self.moves.append(move)
        if len(self.moves) > MAX_MOVES:
            del self.moves[0]
            self.moves_dropped += 1
