"""The default learner's moves in the sponsorship DAG: proposing, establishing, pruning and backtracking."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import NamedTuple, assert_never

from sympy import Or
from sympy.logic.boolalg import Boolean

from stagger_sym._learners.default import proposals
from stagger_sym._learners.default.proposals import Derivation
from stagger_sym._logic.atoms import Atom, Literal
from stagger_sym._logic.canonical import SeenValues, canonical
from stagger_sym._logic.forms import Form, Term, sorted_form, to_expr, to_form
from stagger_sym._results.record import Record
from stagger_sym._search.backtracking import Retraction
from stagger_sym._search.lineage import Error, Lineage, Node, Operator
from stagger_sym._weights.factors import MAX_FRONTIER_TERMS


@dataclass
class Frontier:
    concept: Node | None = None
    rivals: list[Node] = field(default_factory=list)  # whole rules on trial
    terms: list[Node] = field(default_factory=list)  # conjunctions, the longest unused first
    simple: list[Node] = field(default_factory=list)  # the strongest single atoms
    weighted: list[Node] = field(default_factory=list)  # the conjunctions of the settled odds
    summary: list[Node] = field(default_factory=list)  # the rule that sums up a risk, then its terms
    challenger: list[Node] = field(default_factory=list)  # likewise for one on trial
    clause: Boolean | None = None  # the condition that the user keeps, as the schema spells it
    with_clause: list[Node] = field(default_factory=list)  # then the rule that is shown, and its terms
    simple_rows: int = 1  # how many rows the atoms were chosen on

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
        return set(self._all())

    def nodes(self) -> list[Node]:
        """One for each expression."""
        nodes: dict[Boolean, Node] = {}
        for node in self._all():
            nodes.setdefault(node.expr, node)
        return list(nodes.values())

    def _all(self) -> list[Node]:
        rules = [
            *self.with_clause,
            *self.summary,
            *([self.concept] if self.concept else []),
            *self.challenger,
            *self.rivals,
        ]
        return [*rules, *self.terms, *self.simple, *self.weighted]


class SearchSoFar(NamedTuple):
    """What a search reads, to backtrack and to go on from what stands."""

    frontier: Frontier
    lineage: Lineage
    seen: SeenValues


class Mover:
    """Makes the moves of one row. `error` is the wrong prediction that prompted them, if one did."""

    def __init__(self, frontier: Frontier, lineage: Lineage, row: int, error: Error | None) -> None:
        self._frontier = frontier
        self._lineage = lineage
        self._row = row
        self._error = error

    def make(self, move: proposals.Move) -> None:
        match move:
            case proposals.EstablishRule(derivation):
                self._establish_rule(derivation)
            case proposals.TryRivals(derivations):
                self._try_rivals(derivations)
            case proposals.TrySummary(derivation):
                self._try_summary(derivation)
            case proposals.AdoptSummary(reason, since, retractions):
                self._adopt_summary(Retraction(reason, since), dict(retractions))
            case proposals.WeighConjunctions(terms):
                self._set_weighted(terms)
            case _:
                assert_never(move)

    def _try_rivals(self, derivations: Iterable[Derivation]) -> None:
        rivals = [self._known(one.expr) or self._derive_rule(one) for one in derivations]
        dropped = self._frontier.rivals
        self._frontier.rivals = rivals
        if rivals != dropped:
            self._settle(dropped)

    def _set_weighted(self, terms: Iterable[Term]) -> None:
        """A conjunction is on trial until a later fit has left it a weight."""
        frontier = self._frontier
        lineage = self._lineage
        held = {node.expr: node for node in frontier.weighted}
        wanted = {_conjunction(term): term for term in terms if len(term) > 1}
        if list(wanted) == list(held):
            return
        for expr in wanted:
            if expr in held and lineage.status(held[expr]) == "trial":
                lineage.establish(held[expr], self._row)
        stems = dict(held)
        frontier.weighted = [held.get(expr) or self._grow(term, stems) for expr, term in wanted.items()]
        self._settle([*held.values(), *stems.values()])

    def set_simple(self, atoms: Iterable[Atom], rows: int) -> None:
        """They were chosen on this many rows."""
        former = self._frontier.simple
        graph = self._lineage.graph
        self._frontier.simple_rows = max(rows, 1)
        self._frontier.simple = [self._lineage.add_simple(atom, 0) for atom in atoms]
        needed = self._frontier.held()
        graph.remove_nodes_from([node for node in former if node not in needed and not graph.out_degree(node)])

    def _try_summary(self, derivation: Derivation | None) -> None:
        """Put a summary on trial, in place of the one that was."""
        frontier = self._frontier
        lineage = self._lineage
        dropped = frontier.challenger
        frontier.challenger = []
        if derivation and to_form(derivation.expr).size:
            stems = self._conjunctions_behind(dropped) | self._conjunctions_behind(frontier.summary)
            node = self._derive(derivation, stems, [])
            frontier.challenger = list(dict.fromkeys([node, *lineage.terms(node)]))
        self._settle(dropped)

    def _adopt_summary(self, otherwise: Retraction, retractions: Mapping[Node, Retraction]) -> None:
        """The one on trial, if any, is established in the summary's place."""
        frontier = self._frontier
        former = frontier.summary
        frontier.summary = frontier.challenger
        frontier.challenger = []
        self._succeed(former, frontier.summary, otherwise, retractions)

    def show_with_clause(self, derivation: Derivation, learned: Node | None) -> None:
        """The rule that is shown is sponsored by the user's clause, and by the terms of the `learned` one."""
        frontier = self._frontier
        lineage = self._lineage
        former = frontier.with_clause
        stems = self._conjunctions_behind([learned] if learned else []) | self._conjunctions_behind(former)
        node = self._derive(derivation, stems, [])
        frontier.with_clause = list(dict.fromkeys([node, *lineage.terms(node)]))
        self._succeed(former, frontier.with_clause, Retraction("the learned part of the rule changed", None), {})

    def _succeed(
        self, former: list[Node], rule: list[Node], otherwise: Retraction, retractions: Mapping[Node, Retraction]
    ) -> None:
        """Each is a rule and then its terms. The former's moves go for what backtracking found, or else `otherwise`."""
        lineage = self._lineage
        ancestry = lineage.ancestry(rule[0]) if rule else []
        # The clause's rule holds on to the learned terms for a moment longer, which must not save them.
        held = replace(self._frontier, with_clause=[]).held() | set(ancestry)

        def fails(node: Node) -> bool:
            is_term = lineage.operator(node) == "AND" and (node in former or node in retractions)
            return node not in held and (is_term or lineage.is_rule(node))

        failed, standing = lineage.walk_back(former[0], fails) if former else ([], [])
        for node in failed:
            if lineage.status(node) != "retracted":
                lineage.retract(node, self._row, *retractions.get(node, otherwise))
        self._establish(ancestry, rule)
        self._settle([*ancestry, *standing])

    def _conjunctions_behind(self, rule: list[Node]) -> dict[Boolean, Node]:
        return {node.expr: node for node in self._behind(rule[0] if rule else None, "AND")}

    def _establish_rule(self, derivation: Derivation) -> None:
        """Retract what backtracking found to fail, and then make this the concept."""
        frontier = self._frontier
        lineage = self._lineage
        former = frontier.concept
        known = self._known(derivation.expr)
        standing = self._retract(former, derivation, known) if former else []
        node = frontier.concept = known or (self._derive_rule(derivation) if to_form(derivation.expr).size else None)
        ancestry = lineage.ancestry(node) if node else []
        parts = [node, *lineage.terms(node)] if node else []
        self._establish(ancestry, parts)
        dropped = [*frontier.rivals, *ancestry, *standing]
        frontier.rivals = []
        self._settle(dropped)

    def _establish(self, ancestry: list[Node], parts: list[Node]) -> None:
        lineage = self._lineage
        for part in reversed(ancestry):
            if lineage.status(part) == "trial" or (part in parts and not lineage.is_live(part)):
                lineage.establish(part, self._row)

    def _derive_rule(self, derivation: Derivation) -> Node:
        """From the conjunctions and the parts of the concept that are held. Its terms join the frontier."""
        frontier = self._frontier
        lineage = self._lineage
        node = self._derive(derivation, self._stems(), self._behind(frontier.concept, "OR"))
        used = [term for term in lineage.terms(node) if lineage.operator(term) == "AND"]
        for term in used:
            if not lineage.is_live(term):  # a stem of the concept
                lineage.establish(term, self._row)
        exprs = {term.expr for term in used}
        replaced = [term for term in frontier.terms if term.expr in exprs]
        frontier.terms = [*(term for term in frontier.terms if term.expr not in exprs), *used]
        for term in replaced:
            if term not in frontier.held():
                lineage.prune(term, self._row)
        return node

    def _derive(self, derivation: Derivation, stems: dict[Boolean, Node], parts: list[Node]) -> Node:
        """Propose the moves that led to a rule, from these conjunctions and disjunctions on."""
        form = to_form(derivation.expr)
        held = set(stems.values())
        terms = list(dict.fromkeys(self._grow(term, stems) for term in derivation.terms))
        expr = derivation.expr
        if derivation.negated:
            expr = to_expr(Form(form.terms)) if form.negated else canonical(Or(*(node.expr for node in terms)))
        body = next((node for node in terms if node.expr == expr), None) or self._disjunction(expr, terms, parts)
        in_use = self._lineage.terms(body)
        for node in stems.values():  # a stem leaves the frontier once it has been narrowed
            if node not in held and node not in in_use:
                self._lineage.prune(node, self._row)
        return self._propose(derivation.expr, "NOT", [body]) if derivation.negated else body

    def _retract(self, former: Node, derivation: Derivation, known: Node | None) -> list[Node]:
        """Returns what stands. Its conjunctions are kept for later searches to go on from."""
        frontier = self._frontier
        lineage = self._lineage
        retractions = derivation.retractions
        stems = self._stems()
        sources = lineage.terms(known) if known else [self._stem(term, stems)[0] for term in derivation.terms if term]
        # What the search went back to after all has not failed.
        kept = {one for source in ([known] if known else sources) for one in lineage.ancestry(source)}
        terms = {node.expr for node in sources} if known else set(map(_conjunction, derivation.terms))

        def fails(node: Node) -> bool:
            if node in kept:
                return False
            if lineage.is_rule(node):
                return lineage.operator(node) == "NOT" or any(one.expr not in terms for one in lineage.terms(node))
            return node in retractions and lineage.operator(node) == "AND"

        failed, standing = lineage.walk_back(former, fails)
        for node in failed:
            cause = next((retractions[one] for one in lineage.terms(node) if one in retractions), None)
            if cause is None:
                lineage.retract(node, self._row, "a rival did better", None)
            else:
                reason = "one of its terms failed" if lineage.is_rule(node) else cause.reason
                lineage.retract(node, self._row, reason, cause.since)
        frontier.terms = [term for term in frontier.terms if lineage.is_live(term)]
        held = {term.expr for term in frontier.terms}
        frontier.terms += [node for node in standing if lineage.operator(node) == "AND" and node.expr not in held]
        return standing

    def _settle(self, dropped: list[Node]) -> None:
        """Prune the compounds that have left the frontier, and hold it to its cap."""
        frontier = self._frontier
        lineage = self._lineage
        in_use = lineage.terms(frontier.concept) if frontier.concept else []
        spare = (node for node in frontier.terms if node not in in_use)
        evicted = list(islice(spare, max(0, len(frontier.terms) - MAX_FRONTIER_TERMS)))
        for node in evicted:
            frontier.terms.remove(node)
        kept = frontier.held()
        for node in dict.fromkeys([*dropped, *evicted]):
            while node not in kept and lineage.operator(node) and lineage.is_live(node):
                lineage.prune(node, self._row)
                node = lineage.sponsors(node)[0] if lineage.operator(node) == "NOT" else node
        lineage.trim(kept, live=False)

    def _known(self, expr: Boolean) -> Node | None:
        frontier = self._frontier
        return next((node for node in (frontier.concept, *frontier.rivals) if node and node.expr == expr), None)

    def _behind(self, rule: Node | None, operator: Operator) -> list[Node]:
        """The moves of this kind that led to the rule and have not been retracted, newest first."""
        lineage = self._lineage
        ancestry = lineage.ancestry(rule) if rule else []
        return [node for node in ancestry if lineage.operator(node) == operator and lineage.status(node) != "retracted"]

    def _stems(self) -> dict[Boolean, Node]:
        return {node.expr: node for node in (*self._behind(self._frontier.concept, "AND"), *self._frontier.terms)}

    def _stem(self, term: Term, stems: Mapping[Boolean, Node]) -> tuple[Node, int]:
        """The longest beginning of a term that is held, and how many literals it has."""
        for size in range(len(term), 1, -1):
            if node := stems.get(_conjunction(term[:size])):
                return node, size
        return self._literal(term[0]), 1

    def _grow(self, term: Term, stems: dict[Boolean, Node]) -> Node:
        """One AND move for each literal past the stem. The conjunctions on the way are added to `stems`."""
        node, size = self._stem(term, stems)
        for at in range(size, len(term)):
            expr = _conjunction(term[: at + 1])
            literal = self._literal(term[at])
            if expr == literal.expr:
                node = literal
            elif expr != node.expr:
                node = stems[expr] = self._propose(expr, "AND", [node, literal])
        return node

    def _disjunction(self, expr: Boolean, terms: list[Node], parts: list[Node]) -> Node:
        """Sponsored by the first of the `parts` that it widens, and by the terms that this lacks."""
        for part in parts:
            if set(held := self._lineage.terms(part)) <= set(terms):
                added = [node for node in terms if node not in held]
                return part if part.expr == expr else self._propose(expr, "OR", [part, *added])
        return self._propose(expr, "OR", terms)

    def _literal(self, literal: Literal) -> Node:
        atom = self._lineage.add_simple(literal.atom, 0)
        if not literal.negated:
            return atom
        negations = [node for node in self._lineage.graph.successors(atom) if self._lineage.operator(node) == "NOT"]
        return negations[0] if negations else self._propose(~literal.atom, "NOT", [atom])

    def _propose(self, expr: Boolean, operator: Operator, sponsors: list[Node]) -> Node:
        return self._lineage.propose(expr, self._row, operator, sponsors, self._error)


def _conjunction(term: Term) -> Boolean:
    """Canonical, which it is as it stands if no attribute is named twice; unless that would be no conjunction."""
    form = sorted_form([term])
    if len(form.attributes) < form.size:
        merged = to_form(canonical(to_expr(form)))
        form = merged if len(merged.terms) == 1 and not merged.negated else form
    return to_expr(form)
