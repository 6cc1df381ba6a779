"""A model as it displays itself in a notebook."""

from __future__ import annotations

from jinja2 import Template

from stagger_sym._results.record import Record
from stagger_sym._views.changes import ChangeList
from stagger_sym._views.formatting import STATUS_WORDS, weight
from stagger_sym._views.model_text import ModelText

STRONGEST_SHOWN = 5

# The classes stop a notebook from reading users' dollar signs as mathematics.
_VIEW = """\
<div class="tex2jax_ignore mathjax_ignore">
<p><b>{{ model.headline }}</b></p>
<p>{{ (model.quality() + model.duration()) | join(" ") }}</p>
<p>Changes: {{ changes.tally() }}. {{ changes.summary() | join(" ") }}</p>
<ul>{% for text in changes.shown %}
{% if text.change.moved is none %}<li><b>{{ text.kind }}</b> {{ text.onset }}: {{ text.outcome }}</li>
{% else %}<li>{{ text.sentence }}<br/><small>{{ text.compared }}</small></li>{% endif %}
{% endfor %}</ul>
{% if changes.episodes %}<p>{{ changes.episodes_heading() }}:</p>
<ul>{% for text in changes.strongest_episodes() %}<li>{{ text.sentence }}</li>{% endfor %}</ul>{% endif %}
<table><tr><th>characterization</th><th>status</th><th>LS</th><th>LN</th></tr>{% for item in strongest %}
<tr><td>{{ item }}</td><td>{{ words[item.status] }}</td><td>{{ weight(item.ls) }}</td><td>{{ weight(item.ln) }}</td>
</tr>{% endfor %}</table>
</div>"""


def model_html(record: Record) -> str:
    model, strongest = ModelText(record), record.frontier[:STRONGEST_SHOWN]
    view: Template = Template(_VIEW, autoescape=True)
    return view.render(model=model, changes=ChangeList(model), strongest=strongest, words=STATUS_WORDS, weight=weight)
