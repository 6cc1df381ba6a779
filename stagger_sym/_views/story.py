"""The story of the rule, read from the sponsorship DAG: which error, at which row, joined which sponsors."""

from __future__ import annotations

from itertools import groupby
from typing import NamedTuple

from stagger_sym._logic.wording import in_words
from stagger_sym._search.lineage import Error, Node
from stagger_sym._views.narrator import Narrator
from stagger_sym._views.phrases import STATUS_WORDS, counted

# A story tells this many of the latest moves, and counts the rest.
MAX_MOVES_TOLD = 30


class Join(NamedTuple):
    operator: str
    sponsors: list[str]
    result: str
    status: str


class Chapter(NamedTuple):
    """A sentence, and the moves that it introduces."""

    opening: str
    joins: list[Join]


def story(narrator: Narrator) -> list[Chapter]:
    """Oldest first, with a chapter for each error."""
    lineage, concept = narrator.learner.lineage, narrator.learner.concept_node()
    if concept is None:
        return [Chapter("There is no rule yet.", [])]
    moves = [node for node in reversed(lineage.ancestry(concept)) if lineage.operator(node)]
    if not moves:
        return [Chapter("The rule is a simple characterization, so it needed no sponsors.", [])]

    def join(node: Node) -> Join:
        facts, sponsors = lineage.graph.nodes[node], [in_words(sponsor.expr) for sponsor in lineage.sponsors(node)]
        return Join(facts["operator"], sponsors, in_words(node.expr), STATUS_WORDS[facts["status"]])

    untold, told = moves[:-MAX_MOVES_TOLD], moves[-MAX_MOVES_TOLD:]
    chapters = [Chapter(f"After {counted(len(untold), 'earlier move')}:", [])] if untold else []
    for (row, error), nodes in groupby(told, key=lambda node: (node.born, lineage.graph.nodes[node]["error"])):
        opening = f"At {narrator.when(row)}, {error_in_words(narrator, error)} led to:"
        chapters.append(Chapter(opening, list(map(join, nodes))))
    return chapters


def error_in_words(narrator: Narrator, error: Error) -> str:
    return f"an error of {error} (wrongly expected {narrator.label(error == 'commission')})"
