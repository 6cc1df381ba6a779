"""The story of the rule, read from the sponsorship DAG: which error, at which row, joined which sponsors."""

from __future__ import annotations

from typing import NamedTuple

from stagger_sym._lineage import Error, Node
from stagger_sym._logic.wording import in_words
from stagger_sym._rendering.narrator import Narrator
from stagger_sym._rendering.phrases import STATUS_WORDS


class Chapter(NamedTuple):
    when: str
    error: str
    operator: str
    sponsors: list[str]
    result: str
    status: str


def story(narrator: Narrator) -> list[Chapter]:
    """Oldest move first. Empty when the rule is a simple characterization, or there is none."""
    lineage, concept = narrator.learner.lineage, narrator.learner.concept_node()

    def chapter(node: Node) -> Chapter:
        facts = lineage.graph.nodes[node]
        sponsors = [in_words(sponsor.expr) for sponsor in lineage.sponsors(node)]
        when, error = narrator.when(node.born), error_in_words(narrator, facts["error"])
        return Chapter(when, error, facts["operator"], sponsors, in_words(node.expr), STATUS_WORDS[facts["status"]])

    ancestry = lineage.ancestry(concept) if concept else []
    return [chapter(node) for node in reversed(ancestry) if lineage.operator(node)]


def error_in_words(narrator: Narrator, error: Error) -> str:
    return f"an error of {error} (wrongly expected {narrator.label(error == 'commission')})"
