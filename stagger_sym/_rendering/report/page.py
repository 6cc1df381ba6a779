"""The page, filled in from a learner."""

from __future__ import annotations

from jinja2 import Environment, PackageLoader, StrictUndefined
from plotly.offline import get_plotlyjs

from stagger_sym._learning.learner import Learner
from stagger_sym._logic.wording import printable, value_in_words
from stagger_sym._rendering.diagram import KEY
from stagger_sym._rendering.folding import ChangeLog
from stagger_sym._rendering.narrator import Narrator
from stagger_sym._rendering.phrases import STATUS_WORDS, clipped, counted, percent, weight
from stagger_sym._rendering.report import charts
from stagger_sym._rendering.report.film import Film
from stagger_sym._rendering.report.rules import COLOURS, rules_of
from stagger_sym._rendering.story import story

# These keep the page under 10 MB however long the stream: Plotly itself takes half of that.
MAX_TABLE_ROWS = 200
MAX_DETAILED_CHANGES = 300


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
            max_detailed=MAX_DETAILED_CHANGES,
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


def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("stagger_sym._rendering.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        clipped=clipped,
        counted=counted,
        percent=percent,
        printable=printable,
        weight=weight,
        number="{:,}".format,
        status=STATUS_WORDS.get,
        value=lambda value: "missing" if value is None else value_in_words(value),
    )
    return environment
