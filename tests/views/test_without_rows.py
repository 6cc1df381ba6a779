"""A record that keeps no rows gives the same views, less the example rows and what is counted on rows."""

import re

from stagger_sym._models.model import record_of
from stagger_sym._views import by_key, terminal
from stagger_sym._views.notebook import model_html
from stagger_sym._views.report.page import report_page
from stagger_sym._views.search_space import search_space
from tests.views.samples import printed


def test_the_text_and_the_picture_are_the_same(drifting):
    def views(record):
        overview = by_key.overview({"a": record, "b": record}, "shop", record.timeline.total)
        texts = map(printed, [terminal.summary(record), terminal.inspection(record), overview])
        return [*texts, model_html(record), search_space(record).dot]

    record = record_of(drifting)
    assert views(record.without_rows()) == views(record)


def test_the_report_loses_only_what_it_takes_from_rows(drifting):
    def page(record):
        return re.sub(r'<table id="bands".*?</table>', "", report_page(record), flags=re.DOTALL)

    record = record_of(drifting)
    examples = r'<div [^>]*><table class="examples">.*?</table></div>\n'
    expected, tables = re.subn(examples, "", page(record), flags=re.DOTALL)
    assert tables == len(record.changes) > 0
    assert page(record.without_rows()).splitlines() == expected.splitlines()
