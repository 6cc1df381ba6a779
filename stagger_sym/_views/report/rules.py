"""The concepts that have held, each with the name and colour that it keeps when it recurs."""

from __future__ import annotations

from dataclasses import dataclass

from stagger_sym._results.concept import Concept
from stagger_sym._views.eras import Era

# Paul Tol's "light" scheme, which colour-blind readers can tell apart. The rules that held longest get them.
COLOURS = ("#77aadd", "#eedd88", "#44bb99", "#ffaabb", "#99ddff", "#ee8866", "#bbcc33", "#aaaa00")
OTHER_COLOUR = "#c9ced3"
NO_RULE_COLOUR = "#f1f2f4"


@dataclass
class Rule:
    name: str
    eras: list[Era]
    colour: str
    holds_now: bool = False

    @property
    def concept(self) -> Concept:
        """As it stands, or as it stood at the end of its longest spell."""
        return (self.eras[-1] if self.holds_now else max(self.eras, key=lambda era: era.rows)).concept

    @property
    def rows(self) -> int:
        return sum(era.rows for era in self.eras)


def rules_of(eras: list[Era]) -> dict[int, Rule]:
    """By identity, in order of first appearance. They are numbered from 1."""
    rules: dict[int, Rule] = {}
    for era in eras:
        rules.setdefault(era.identity, Rule("no rule", [], NO_RULE_COLOUR)).eras.append(era)
    rules[eras[-1].identity].holds_now = True
    found = [rule for rule in rules.values() if rule.concept.found]
    for number, rule in enumerate(found, start=1):
        rule.name, rule.colour = f"rule {number}", OTHER_COLOUR
    foremost = {rule.name for rule in sorted(found, key=lambda rule: (not rule.holds_now, -rule.rows))[: len(COLOURS)]}
    for rule, colour in zip((rule for rule in found if rule.name in foremost), COLOURS, strict=False):
        rule.colour = colour
    return rules
