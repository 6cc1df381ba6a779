"""A learner's search space as it stands: the concept's ancestry and the strongest others."""

from __future__ import annotations

import os
from dataclasses import dataclass, field

from sympy.logic.boolalg import Boolean

from stagger_sym._learning.learner import Learner
from stagger_sym._lineage import Node
from stagger_sym._rendering.diagram import Sponsorship, add_caption, diagram
from stagger_sym._rendering.narrator import Narrator
from stagger_sym._rendering.phrases import counted
from stagger_sym._rendering.pictures import inline_svg, picture_format, render
from stagger_sym._storage.atomic import write_atomically

# What keeps a picture legible: this much of the concept's ancestry, nearest first; this many of the strongest
# others and of the latest retracted; and their sponsors, while the picture has fewer ellipses than the last figure.
MAX_ANCESTRY = 20
STRONGEST_OTHERS = 6
LATEST_RETRACTED = 2
MAX_ELLIPSES = 28


@dataclass(frozen=True)
class SearchSpace:
    """A picture in the manner of the paper's Figure 1. `dot` is its Graphviz source."""

    dot: str = field(repr=False)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write it as SVG, PNG, PDF or DOT, as the name's ending says."""
        write_atomically(path, render(self.dot, picture_format(path)))

    def _repr_svg_(self) -> str:
        return inline_svg(self.dot)


def search_space(learner: Learner) -> SearchSpace:
    lineage, concept = learner.lineage, learner.concept_node()
    frontier = {item.node: item for item in learner.characterizations()}
    nodes = _chosen(learner, list(frontier))
    items = [frontier.get(item.node, item) for item in learner.describe_all(list(nodes.values()))]
    sponsorships = [
        Sponsorship(sponsor.expr, item.expr, item.operator)
        for item in items
        for sponsor in item.sponsors
        if item.operator and sponsor.expr in nodes and sponsor.expr != item.expr
    ]
    graph = diagram(items, sponsorships, concept.expr if concept else None)
    note = (
        f"{len(items):,} of {counted(len(lineage.graph), 'characterization')} after {counted(learner.window.rows, 'row')}. "
        "Arrows run from sponsor to sponsored. A match multiplies the odds by LS, and a miss by LN."
    )
    add_caption(graph, Narrator(learner).headline, note)
    return SearchSpace(graph.source)


def nearest_ancestry(learner: Learner, node: Node) -> list[Node]:
    """The node, its sponsors, then theirs, and so on."""
    found = [node]
    for descendant in found:
        found += [sponsor for sponsor in learner.lineage.sponsors(descendant) if sponsor not in found]
    return found


def _chosen(learner: Learner, frontier: list[Node]) -> dict[Boolean, Node]:
    """One ellipse stands for one function, however often it was proposed."""
    lineage, concept = learner.lineage, learner.concept_node()
    ancestry = nearest_ancestry(learner, concept)[:MAX_ANCESTRY] if concept else []
    strongest = [node for node in frontier if node not in ancestry][:STRONGEST_OTHERS]
    retractions = dict.fromkeys(move.node for move in reversed(lineage.moves) if move.kind == "retract")
    retracted = [node for node in retractions if node in lineage.graph and lineage.status(node) == "retracted"]
    chosen: dict[Boolean, Node] = {}
    for node in ancestry:
        chosen.setdefault(node.expr, node)
    others = [*strongest, *retracted[:LATEST_RETRACTED]]
    for node in [*others, *(sponsor for other in others for sponsor in lineage.sponsors(other))]:
        if len(chosen) < MAX_ELLIPSES:
            chosen.setdefault(node.expr, node)
    return chosen
