"""A model as it displays itself in a notebook."""

from __future__ import annotations

from jinja2 import Template

from stagger_sym._logic.markup import block, paragraphs, table
from stagger_sym._results.record import Record
from stagger_sym._views.change_list import ChangeList
from stagger_sym._views.formatting import STATUS_WORDS
from stagger_sym._views.given import difference_from_given
from stagger_sym._views.model_text import ModelText
from stagger_sym._views.search_text import SearchText
from stagger_sym._views.segments import segments_note

STRONGEST_SHOWN = 5

_VIEW = """\
<p><b>{{ model.headline }}</b></p>
<p>{{ (model.quality() + model.keeping() + model.duration()) | join(" ") }}</p>
<p>Changes: {{ changes.tally() }}. {{ changes.summary() | join(" ") }}</p>
<ul>{% for text in changes.shown %}
{% if text.change.moved is none %}<li><b>{{ text.kind }}</b> {{ text.onset }}: {{ text.outcome }}</li>
{% else %}<li>{{ text.sentence }}<br/><small>{{ text.compared }}</small></li>{% endif %}
{% endfor %}</ul>
{% if changes.episodes %}<p>{{ changes.episodes_heading() }}:</p>
<ul>{% for text in changes.strongest_episodes() %}<li>{{ text.sentence }}</li>{% endfor %}</ul>{% endif %}
"""


def model_html(record: Record) -> str:
    model = ModelText(record)
    view: Template = Template(_VIEW, autoescape=True)
    parts = [view.render(model=model, changes=ChangeList(model))]
    search = SearchText(model)
    if given := difference_from_given(model):
        parts.append(paragraphs([" ".join(given)]))
    parts.append(table([term._cells() for term in model.terms]))
    if record.segments:
        parts += [table([segment._cells() for segment in record.segments]), paragraphs([segments_note(model)])]
    headings = "strongest characterizations", "status", "LS", "LN", "matches"
    strongest = (
        [str(item), STATUS_WORDS[item.status], *search.weight_cells(item), search.matches(item)]
        for item in record.frontier[:STRONGEST_SHOWN]
    )
    return block(*parts, table([dict(zip(headings, cells, strict=True)) for cells in strongest]))
