"""The report as one HTML page that works offline."""

from __future__ import annotations

from functools import cache, partial
from itertools import accumulate

from jinja2 import Environment, PackageLoader, StrictUndefined
from plotly.offline import get_plotlyjs

from stagger_sym._results.concept import Characterization, Concept
from stagger_sym._results.record import Record
from stagger_sym._results.terms import TERMS_NOTE
from stagger_sym._views.change_list import ChangeList
from stagger_sym._views.changes import ChangeText
from stagger_sym._views.dates import row_range
from stagger_sym._views.formatting import STATUS_WORDS, clipped, counted, percent, rounded_percent
from stagger_sym._views.given import difference_from_given
from stagger_sym._views.model_text import ModelText, accuracies, predictors
from stagger_sym._views.rates import LIKE_ROWS_NOTE, RateText
from stagger_sym._views.report import charts
from stagger_sym._views.report.bands import bands_of, rates_in
from stagger_sym._views.report.replay import Replay
from stagger_sym._views.search_space import LEGEND
from stagger_sym._views.search_text import SearchText
from stagger_sym._views.segments import segment_texts, segments_note

# These keep the page under 10 MB, and quick to open, however long the stream: Plotly itself takes half of that.
MAX_TABLE_ROWS = 200
DETAIL_BYTES = 1_500_000
MAX_SLICE_CHARTS = 12
MAX_TOOLTIP = 200


def report_page(record: Record) -> str:
    model = ModelText(record)
    changes = ChangeList(model)
    search = SearchText(model)
    replay = Replay(search)
    figures = _charts(model, changes) if record.rows else {}
    lasting = [text for text in changes.all if not text.is_noise]
    numbers = {text.change.id: number for number, text in enumerate(lasting, start=1)}
    marks = [
        {"id": text.change.id, "number": number, "row": text.change.onset, "kind": text.kind, "words": _tooltip(text)}
        for number, text in enumerate(lasting, start=1)
    ]
    mean_weight = record.timeline.total.rows / max(record.timeline.rows, 1)
    page = templates().get_template("page.html")
    return page.render(
        record=record,
        model=model,
        given=difference_from_given(model),
        changes=changes,
        numbers=numbers,
        like_rows_note=LIKE_ROWS_NOTE,
        max_detailed=_detailed(changes),
        charts=figures,
        point_rows=round(mean_weight * charts.point_rows(record.timeline)),
        rolling_rows=round(mean_weight * charts.rolling_rows(record.timeline)),
        accuracies=accuracies(record.timeline.total, record.source),
        bands=bands_of(model.eras),
        rates_in=partial(rates_in, model),
        segments=segment_texts(model),
        segments_note=segments_note(model) if record.rows else "",
        search=search,
        replay=replay,
        pictures=replay.pictures(),
        legend=LEGEND,
        max_table_rows=MAX_TABLE_ROWS,
        table=[(item, Concept(item.expr, search.counts(item))) for item in _listed(record)],
        data={
            "charts": {name: chart._asdict() for name, chart in figures.items()},
            "marks": marks,
            "dates": _dates(model),
            **replay.data(),
        },
        plotly=get_plotlyjs(),
    )


def _listed(record: Record) -> list[Characterization]:
    """The strongest of the frontier, and whatever else is drawn as alive."""
    strongest = record.frontier[:MAX_TABLE_ROWS]
    held = {item.expr for item in strongest}
    return [*strongest, *(item for item in record.snapshot.characterizations if item.is_live and item.expr not in held)]


def _charts(model: ModelText, changes: ChangeList) -> dict[str, charts.Chart]:
    """By their ids in the page."""
    rate_chart = charts.rate_chart(model, [move.onset for move in changes.plain_moves])
    found = {
        "rate-chart": rate_chart,
        "accuracy-chart": charts.accuracy_chart(model.record.timeline, predictors(model.record.source)),
    }
    for number, bound in enumerate(changes.moving_thresholds()):
        found[f"threshold-chart-{number}"] = charts.threshold_chart(model, bound)
    largest = sorted((text for text in changes.of_rates if not text.is_noise), key=lambda text: -text.size)
    for text in largest[:MAX_SLICE_CHARTS]:
        if chart := charts.slice_chart(model, text.change):
            found[f"slice-chart-{text.change.id}"] = chart
    return found


def _dates(model: ModelText) -> list[tuple[int, str]]:
    """For the ticks. Empty unless the rows have dates in order."""
    rows = sorted(model.record.source.times) if model.dates else []
    return [(row, date) for row in rows if (date := model.date(row))]


def _tooltip(text: ChangeText | RateText) -> str:
    return clipped(text.sentence if isinstance(text, RateText) else f"{text.title}: {text.brief}", MAX_TOOLTIP)


def _detailed(changes: ChangeList) -> int:
    """How many of the earlier changes there is room to give in full, the latest first. The others get a line each."""
    # Measured: a change's sentences and markup, and then its conditions as rules, edits and example rows.
    sizes = (3000 + 6 * len(text.outcome) for text in reversed(changes.earlier))
    return sum(total <= DETAIL_BYTES for total in accumulate(sizes))


@cache
def templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("stagger_sym._views.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(terms_note=TERMS_NOTE)
    environment.filters.update(
        clipped=clipped,
        counted=counted,
        percent=percent,
        rounded_percent=rounded_percent,
        row_range=row_range,
        tooltip=_tooltip,
        number="{:,}".format,
        status=STATUS_WORDS.get,
    )
    return environment
