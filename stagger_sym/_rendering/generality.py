"""Places along the paper's dimension of generality."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import permutations

import networkx as nx
from sympy.logic.boolalg import Boolean

from stagger_sym._logic.canonical import implies
from stagger_sym._logic.forms import to_form


def levels(exprs: Sequence[Boolean]) -> dict[Boolean, int]:
    """Simple characterizations are at 0, those that narrow one are below, and the other compounds are above.

    A compound that implies another is always at a lower level.
    """
    compounds = [expr for expr in exprs if to_form(expr).size > 1]
    order: nx.DiGraph[Boolean] = nx.DiGraph()
    order.add_nodes_from(compounds)
    order.add_edges_from(pair for pair in permutations(compounds, 2) if implies(*pair) and not implies(*pair[::-1]))
    narrowing = set(filter(_narrows_a_literal, compounds))
    specific = narrowing.union(*(order.predecessors(expr) for expr in narrowing))
    level = dict.fromkeys(exprs, 0)
    for side, graph in (-1, order.subgraph(specific).reverse()), (1, order.subgraph(set(compounds) - specific)):
        for distance, generation in enumerate(nx.topological_generations(graph), start=1):
            level.update(dict.fromkeys(generation, side * distance))
    return level


def _narrows_a_literal(expr: Boolean) -> bool:
    terms, negated = to_form(expr)
    if negated:
        return any(len(term) == 1 for term in terms)
    return any(all(literal in term for term in terms) for literal in terms[0])
