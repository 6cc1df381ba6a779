"""The ellipses and arrows of the paper's Figure 1, as Graphviz attributes."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import graphviz
from sympy.logic.boolalg import Boolean

from stagger_sym._results.concept import Characterization
from stagger_sym._results.history import Snapshot
from stagger_sym._search.lineage import Operator, Status
from stagger_sym._views.phrases import STATUS_WORDS, clipped, weight

INK = "#14212b"
FAINT = "#55606a"
# Each differs in outline as well as in colour, to be told apart in grey print and by colour-blind readers.
LOOKS: dict[Status, dict[str, str]] = {
    "established": {"style": "filled,solid", "fillcolor": "#d5e8f6", "color": "#0072b2", "fontcolor": INK},
    "trial": {"style": "filled,dashed", "fillcolor": "#ffffff", "color": "#0072b2", "fontcolor": INK},
    "pruned": {"style": "filled,solid", "fillcolor": "#eceef0", "color": "#eceef0", "fontcolor": FAINT},
    "retracted": {"style": "filled,dotted", "fillcolor": "#fde9df", "color": "#c24e00", "fontcolor": "#9a3d00"},
}
RULE_LOOK = {"style": "filled,solid", "fillcolor": "#ffe07a", "color": INK, "fontcolor": INK, "penwidth": "3"}
# What each look is called, and what it means.
KEY = [
    ("the rule", "the best now", RULE_LOOK),
    (STATUS_WORDS["established"], "accepted", LOOKS["established"]),
    (STATUS_WORDS["trial"], "being tested", LOOKS["trial"]),
    (STATUS_WORDS["pruned"], "not needed", LOOKS["pruned"]),
    (STATUS_WORDS["retracted"], "stopped working", LOOKS["retracted"]),
]
HEADING_LOOK = {"shape": "plaintext", "fontcolor": FAINT, "fontsize": "14", "margin": "0.1,0"}
OPERATOR_COLOURS: dict[Operator, str] = {"AND": "#0072b2", "OR": "#007a58", "NOT": "#a8497f"}

MAX_TOOLTIP = 600


class Sponsorship(NamedTuple):
    sponsor: Boolean
    sponsored: Boolean
    operator: Operator

    @property
    def look(self) -> dict[str, str]:
        colour = OPERATOR_COLOURS[self.operator]
        return {"label": f"\xa0{self.operator}\xa0\xa0", "color": colour, "fontcolor": colour, "tooltip": self.operator}


def sponsorships(snapshot: Snapshot) -> Iterator[Sponsorship]:
    shown = {item.expr for item in snapshot.characterizations}
    for item in snapshot.characterizations:
        for sponsor in item.sponsors:
            if item.operator and sponsor.expr in shown and sponsor.expr != item.expr:
                yield Sponsorship(sponsor.expr, item.expr, item.operator)


def new_graph(**layout: str) -> graphviz.Digraph:
    """Give its nodes made-up ids: in users' text, a colon would name a port."""
    font = {"fontname": "Helvetica"}
    return graphviz.Digraph(
        "search space",
        graph_attr=font | {"outputorder": "edgesfirst"} | layout,
        node_attr=font | {"shape": "ellipse", "fontsize": "12", "margin": "0.01,0.02", "penwidth": "1.6"},
        edge_attr=font | {"fontsize": "10", "arrowsize": "0.7"},
    )


def ellipse(item: Characterization, lines: list[str], snapshot: Snapshot) -> dict[str, str]:
    label = graphviz.nohtml("\\n".join(map(_as_text, [*lines, weights_in_words(item)])))
    # A tooltip's backslashes are read twice.
    tooltip = graphviz.escape(_as_text(clipped(str(item), MAX_TOOLTIP)))
    look = RULE_LOOK if item.node == snapshot.concept else LOOKS[item.status]
    return {"label": label, "tooltip": tooltip, **look}


def weights_in_words(item: Characterization) -> str:
    return f"LS {weight(item.ls)} · LN {weight(item.ln)}"


def _as_text(words: str) -> str:
    """Graphviz reads entities and backslash codes in every label."""
    return graphviz.escape(words.replace("&", "&amp;"))  # type: ignore[no-any-return]
