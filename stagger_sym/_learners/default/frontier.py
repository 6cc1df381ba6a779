"""The default learner's moves in the sponsorship DAG: proposing, establishing, pruning and backtracking."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import islice

from sympy.logic.boolalg import Boolean

from stagger_sym._logic.atoms import Atom, Literal
from stagger_sym._logic.forms import Form, Term, to_expr, to_form
from stagger_sym._results.record import Record
from stagger_sym._search.lineage import Error, Lineage, Node, Operator
from stagger_sym._weights.factors import MAX_FRONTIER_TERMS


@dataclass
class Frontier:
    concept: Node | None = None
    rivals: list[Node] = field(default_factory=list)  # whole rules on trial
    terms: list[Node] = field(default_factory=list)  # conjunctions, the longest unused first
    simple: list[Node] = field(default_factory=list)  # the strongest single atoms
    weighted: list[Node] = field(default_factory=list)  # the conjunctions of the settled odds

    @classmethod
    def from_record(cls, record: Record) -> Frontier:
        conjunctions = {item.expr: item.node for item in record.frontier if item.operator == "AND"}
        terms, weighted = (
            [conjunctions[item.expr] for item in weights.characterizations if item.expr in conjunctions]
            if weights
            else []
            for weights in (record.weights, record.settled)
        )
        terms = terms[-MAX_FRONTIER_TERMS:]
        placed = {record.concept_node, *terms, *weighted}
        rivals = [item.node for item in record.frontier if item.operator and item.node not in placed]
        simple = [item.node for item in record.frontier if not item.operator]
        return cls(record.concept_node, rivals, terms, simple, weighted)

    @property
    def term_exprs(self) -> list[Boolean]:
        return [node.expr for node in self.terms]

    def held(self) -> set[Node]:
        return {*([self.concept] if self.concept else []), *self.rivals, *self.terms, *self.simple, *self.weighted}

    def nodes(self) -> list[Node]:
        """One for each expression."""
        nodes: dict[Boolean, Node] = {}
        for node in *([self.concept] if self.concept else []), *self.rivals, *self.terms, *self.simple, *self.weighted:
            nodes.setdefault(node.expr, node)
        return list(nodes.values())


class Mover:
    """Makes the moves of one row."""

    def __init__(self, frontier: Frontier, lineage: Lineage, row: int, error: Error | None) -> None:
        self._frontier, self._lineage, self._row, self._error = frontier, lineage, row, error

    def propose(self, expr: Boolean) -> Node:
        """The node of a canonical rule. Unless it is on the frontier, it is put on trial with those of its terms."""
        frontier, form = self._frontier, to_form(expr)
        terms = [self._term(term) for term in form.terms]
        known = next((node for node in (frontier.concept, *frontier.rivals) if node and node.expr == expr), None)
        if known:
            return known
        body = terms[0] if len(terms) == 1 else self._disjunction(form, terms)
        return self._propose(expr, "NOT", [body]) if form.negated else body

    def set_rivals(self, exprs: list[Boolean]) -> None:
        held = {node.expr: node for node in self._frontier.rivals}
        rivals = [held.get(expr) or self.propose(expr) for expr in exprs]
        dropped, self._frontier.rivals = self._frontier.rivals, rivals
        if rivals != dropped:
            self._settle(dropped)

    def set_weighted(self, exprs: list[Boolean]) -> None:
        """A conjunction is on trial until a later fit has left it a weight. No single error prompted it."""
        frontier, lineage = self._frontier, self._lineage
        held = {node.expr: node for node in frontier.weighted}
        exprs = [expr for expr in exprs if to_form(expr).size > 1 and not _is_whole_rule(Node(expr, 0))]
        if exprs == list(held):
            return
        for expr in exprs:
            if expr in held and lineage.status(held[expr]) == "trial":
                lineage.establish(held[expr], self._row)
        unprompted = Mover(frontier, lineage, self._row, None)
        frontier.weighted = [
            held.get(expr) or unprompted._conjunction(to_form(expr).terms[0], [*held.values()]) for expr in exprs
        ]
        self._settle(list(held.values()))

    def establish(self, node: Node | None, fails: Callable[[Node, list[Node]], bool]) -> None:
        """Make this the concept. If it did not grow out of the one before, backtrack from that one.

        `fails` judges a move against its sponsors.
        """
        frontier, lineage = self._frontier, self._lineage
        former, frontier.concept = frontier.concept, node
        ancestry = lineage.ancestry(node) if node else []
        parts = {node, *self._terms_of(ancestry, node)}
        for part in reversed(ancestry):
            if lineage.status(part) == "trial" or (part in parts and not lineage.is_live(part)):
                lineage.establish(part, self._row)
        dropped, frontier.rivals = [*frontier.rivals, *ancestry], []
        if former and former not in ancestry and lineage.operator(former):
            dropped += self._backtrack(
                former, lambda move: move not in ancestry and fails(move, lineage.sponsors(move))
            )
        self._settle(dropped)

    def set_simple(self, atoms: Iterable[Atom]) -> None:
        former, graph = self._frontier.simple, self._lineage.graph
        self._frontier.simple = [self._lineage.add_simple(atom, 0) for atom in atoms]
        needed = self._frontier.held()
        graph.remove_nodes_from([node for node in former if node not in needed and not graph.out_degree(node)])

    def _backtrack(self, former: Node, fails: Callable[[Node], bool]) -> list[Node]:
        """Conjunctions that stand are kept for later searches to start from. Returns all that stands."""
        frontier, lineage = self._frontier, self._lineage

        def is_retracted(move: Node) -> bool:
            return _is_whole_rule(move) or (lineage.operator(move) != "NOT" and fails(move))

        standing = lineage.backtrack(former, self._row, is_retracted)
        frontier.terms = [term for term in frontier.terms if lineage.is_live(term)]
        held = {term.expr for term in frontier.terms}
        frontier.terms += [node for node in standing if lineage.operator(node) == "AND" and node.expr not in held]
        return standing

    def _settle(self, dropped: list[Node]) -> None:
        """Prune the compounds that have left the frontier, and hold it to its cap."""
        frontier, lineage = self._frontier, self._lineage
        in_use = to_form(frontier.concept.expr).terms if frontier.concept else ()
        spare = (node for node in frontier.terms if to_form(node.expr).terms[0] not in in_use)
        evicted = list(islice(spare, max(0, len(frontier.terms) - MAX_FRONTIER_TERMS)))
        for node in evicted:
            frontier.terms.remove(node)
        kept = frontier.held()
        for node in dict.fromkeys([*dropped, *evicted]):
            while node not in kept and lineage.operator(node) and lineage.is_live(node):
                lineage.prune(node, self._row)
                node = lineage.sponsors(node)[0] if lineage.operator(node) == "NOT" else node
        lineage.trim(kept, live=False)

    def _terms_of(self, ancestry: list[Node], node: Node | None) -> list[Node]:
        terms = to_form(node.expr).terms if node else ()
        return [part for part in self._frontier.terms if to_form(part.expr).terms[0] in terms and part in ancestry]

    def _disjunction(self, form: Form, terms: list[Node]) -> Node:
        """Sponsored by the concept, if this widens it, and by the terms that the concept lacks."""
        concept, expr = self._frontier.concept, to_expr(Form(form.terms))
        if concept and not form.negated and self._lineage.operator(concept) == "OR":
            held = to_form(concept.expr).terms
            if set(held) < set(form.terms):
                terms = [concept, *(node for node, term in zip(terms, form.terms, strict=True) if term not in held)]
        return self._propose(expr, "OR", terms)

    def _term(self, term: Term) -> Node:
        if len(term) == 1:
            return self._literal(term[0])
        terms = self._frontier.terms
        node = self._conjunction(term, terms)
        terms[:] = [*(other for other in terms if other != node), node]
        return node

    def _conjunction(self, term: Term, held: list[Node]) -> Node:
        """Sponsored by the longest of the `held` conjunctions that it narrows, and by the literals that it adds."""
        literals = set(term)
        stems = [(stem, node) for node in held if literals.issuperset(stem := to_form(node.expr).terms[0])]
        stem, node = max(stems, key=lambda pair: len(pair[0]), default=((), None))
        if node and stem == term:
            return node
        sponsors = [self._literal(literal) for literal in term if literal not in stem]
        return self._propose(to_expr(Form((term,))), "AND", [node, *sponsors] if node else sponsors)

    def _literal(self, literal: Literal) -> Node:
        atom = self._lineage.add_simple(literal.atom, 0)
        if not literal.negated:
            return atom
        negations = [node for node in self._lineage.graph.successors(atom) if self._lineage.operator(node) == "NOT"]
        return negations[0] if negations else self._propose(~literal.atom, "NOT", [atom])

    def _propose(self, expr: Boolean, operator: Operator, sponsors: list[Node]) -> Node:
        return self._lineage.propose(expr, self._row, operator, sponsors, self._error)


def _is_whole_rule(node: Node) -> bool:
    return len(to_form(node.expr).terms) > 1 or to_form(node.expr).negated
