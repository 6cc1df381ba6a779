"""The page, filled in from a learner."""

from __future__ import annotations

from itertools import accumulate

from jinja2 import Environment, PackageLoader, StrictUndefined
from plotly.offline import get_plotlyjs

from stagger_sym._learners.learner import Learner
from stagger_sym._logic.atoms import Value
from stagger_sym._logic.wording import printable, value_in_words
from stagger_sym._views.diagram import KEY
from stagger_sym._views.folding import ChangeLog
from stagger_sym._views.narrator import Narrator, clause
from stagger_sym._views.phrases import STATUS_WORDS, clipped, counted, percent, weight
from stagger_sym._views.report import charts
from stagger_sym._views.report.film import Film
from stagger_sym._views.report.rules import COLOURS, rules_of
from stagger_sym._views.story import story

# These keep the page under 10 MB however long the stream: Plotly itself takes half of that.
MAX_TABLE_ROWS = 200
DETAIL_BYTES = 2_000_000

CELL_DIGITS = 7


def report_page(learner: Learner) -> str:
    narrator = Narrator(learner)
    log, film, rules = ChangeLog(narrator), Film(narrator), rules_of(narrator.eras)
    figures = {"timeline-chart": charts.timeline_chart(narrator, rules, log.accounts)}
    restless = log.restless_bounds() if log.is_folded else []
    thresholds = {f"threshold-chart-{n}": charts.threshold_chart(narrator, bound) for n, bound in enumerate(restless)}
    frontier = learner.characterizations()
    return (
        _templates()
        .get_template("page.html")
        .render(
            narrator=narrator,
            log=log,
            max_detailed=_detailed(log),
            rules=[rule for rule in rules.values() if rule.colour in COLOURS],
            rule_count=sum(rule.concept.found for rule in rules.values()),
            rolling_rows=min(charts.rolling_stretches(narrator.timeline) * narrator.timeline.width, narrator.rows),
            threshold_charts=list(thresholds),
            pictures=film.pictures(),
            key=KEY,
            story=story(narrator),
            table=frontier[:MAX_TABLE_ROWS],
            frontier_size=len(frontier),
            data={"figures": figures | thresholds, **film.data()},
            plotly=get_plotlyjs(),
        )
    )


def _detailed(log: ChangeLog) -> int:
    """How many of the latest folded changes there is room to tell in full. The others get a line each."""
    # Measured: a change's sentences and markup, and then its conditions as rules, edits and example rows.
    sizes = (2000 + 6 * len(account.outcome) for account in reversed(log.folded))
    return sum(total <= DETAIL_BYTES for total in accumulate(sizes))


def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("stagger_sym._views.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        clause=clause,
        clipped=clipped,
        counted=counted,
        percent=percent,
        printable=printable,
        weight=weight,
        number="{:,}".format,
        status=STATUS_WORDS.get,
        cell=_cell,
    )
    return environment


def _cell(value: Value | None) -> str:
    """A value in an example row, with a long fraction rounded."""
    if isinstance(value, float) and abs(value) < 10**CELL_DIGITS:
        value = float(f"{value:.{CELL_DIGITS}g}")
    return "missing" if value is None else clipped(value_in_words(value), 40)
