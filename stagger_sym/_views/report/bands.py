"""A band for each era. A rule keeps its name and its colour wherever it holds."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from stagger_sym._results.concept import Concept
from stagger_sym._views.model_text import Era, ModelText

# Paul Tol's "light" scheme, which colour-blind readers can tell apart. The rules that held longest get them.
COLOURS = ("#77aadd", "#eedd88", "#44bb99", "#ffaabb", "#99ddff", "#ee8866", "#bbcc33", "#aaaa00")
OTHER_COLOUR = "#c9ced3"
NO_RULE_COLOUR = "#f1f2f4"


class Band(NamedTuple):
    era: Era
    name: str
    colour: str
    rule: Concept  # as its latest era words it


class BandRate(NamedTuple):
    share: float
    kept: int  # the rows that it rests on
    exact: bool  # False if those are a sample


def bands_of(eras: list[Era]) -> list[Band]:
    """Rules are numbered from 1 in order of first appearance."""
    # Two changes that share an onset leave an era of no rows between them.
    held = [era for era in eras if era.rows]
    rules = {era.identity: era.concept for era in held}
    rows: Counter[int] = Counter()
    for era in held:
        rows[era.identity] += era.rows
    found = [identity for identity, rule in rules.items() if rule.found]
    foremost = sorted(found, key=lambda identity: (identity != eras[-1].identity, -rows[identity]))[: len(COLOURS)]
    colours = dict(zip(sorted(foremost, key=found.index), COLOURS, strict=False))
    looks = {
        identity: (f"rule {number}", colours.get(identity, OTHER_COLOUR)) for number, identity in enumerate(found, 1)
    }
    return [Band(era, *looks.get(era.identity, ("no rule", NO_RULE_COLOUR)), rules[era.identity]) for era in held]


def rates_in(model: ModelText, band: Band) -> list[BandRate]:
    """Where the rule holds and elsewhere, on the band's rows and no others. Empty unless the kept rows cover them."""
    record = model.record
    era = band.era
    rows = record.kept.between(era.start, era.stop)
    if not band.rule.found or not len(rows) or era.start < model.first_kept:
        return []
    holds = record.schema.matches(band.rule.expr, rows.values)
    rule = Concept(band.rule.expr, rows.tally(holds))
    sides = (rule.precision, holds), (rule.rate_elsewhere, ~holds)
    return [BandRate(share, round(rows.counts[side].sum()), len(rows) == era.rows) for share, side in sides]
