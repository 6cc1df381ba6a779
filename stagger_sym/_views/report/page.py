"""The report's HTML, filled in from the templates."""

from __future__ import annotations

from itertools import accumulate

from jinja2 import Environment, PackageLoader, StrictUndefined
from plotly.offline import get_plotlyjs

from stagger_sym._results.concept import Concept
from stagger_sym._results.record import Record
from stagger_sym._views.changes import ChangeList
from stagger_sym._views.formatting import STATUS_WORDS, clipped, counted, percent, weight
from stagger_sym._views.model_text import ModelText, accuracies, clause
from stagger_sym._views.report import charts
from stagger_sym._views.report.replay import Replay
from stagger_sym._views.search_space import LEGEND

# These keep the page under 10 MB however long the stream: Plotly itself takes half of that.
MAX_TABLE_ROWS = 200
DETAIL_BYTES = 2_000_000


def report_page(record: Record) -> str:
    model = ModelText(record)
    changes, replay = ChangeList(model), Replay(model)
    # Where only rates moved, the eras' rules may differ by chance, and bands would show that as the change.
    has_bands = not changes.of_rates or any(change.moved is None for change in model.lasting)
    rules = charts.rules_of(model.eras) if has_bands else {}
    figures = {"timeline-chart": charts.timeline_chart(model, rules, changes)}
    if changes.of_rates:
        figures["rate-chart"] = charts.rate_chart(model, changes)
    moving = enumerate(changes.moving_thresholds())
    thresholds = {f"threshold-chart-{number}": charts.threshold_chart(model, bound) for number, bound in moving}
    page = _templates().get_template("page.html")
    return page.render(
        record=record,
        model=model,
        accuracies=accuracies(record.timeline.total),
        rolling_rows=charts.rolling_rows(record.timeline),
        rules=[rule for rule in rules.values() if rule.colour in charts.COLOURS],
        rule_count=sum(rule.concept.found for rule in rules.values()),
        changes=changes,
        anchors=charts.anchors(changes),
        numbers=charts.numbers(changes),
        point_rows=charts.point_rows(record.timeline),
        max_detailed=_detailed(changes),
        threshold_charts=list(thresholds),
        pictures=replay.pictures(),
        legend=LEGEND,
        table=[(item, Concept(item.expr, item.counts)) for item in record.frontier[:MAX_TABLE_ROWS]],
        frontier_size=len(record.frontier),
        data={"figures": figures | thresholds, **replay.data()},
        plotly=get_plotlyjs(),
    )


def _detailed(changes: ChangeList) -> int:
    """How many of the earlier changes there is room to give in full, the latest first. The others get a line each."""
    # Measured: a change's sentences and markup, and then its conditions as rules, edits and example rows.
    sizes = (2000 + 6 * len(text.outcome) for text in reversed(changes.earlier))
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
        weight=weight,
        number="{:,}".format,
        status=STATUS_WORDS.get,
    )
    return environment
