"""A model as it displays itself in a notebook."""

from __future__ import annotations

from jinja2 import Template

from stagger_sym._learners.learner import Learner
from stagger_sym._views.folding import ChangeLog
from stagger_sym._views.narrator import Narrator
from stagger_sym._views.phrases import STATUS_WORDS, weight

STRONGEST_SHOWN = 5

# The classes stop a notebook from reading users' dollar signs as mathematics.
_VIEW = """\
<div class="tex2jax_ignore mathjax_ignore">
<p><b>{{ narrator.headline }}</b></p>
<p>{{ (narrator.quality() + narrator.tenure()) | join(" ") }}</p>
<p>Changes: {{ log.tally() }}. {{ log.summary() | join(" ") }}</p>
<ul>{% for account in log.told %}
<li><b>{{ account.kind }}</b> at {{ narrator.when(account.change.onset) }}: {{ account.outcome }}</li>
{% endfor %}</ul>
<table><tr><th>characterization</th><th>status</th><th>LS</th><th>LN</th></tr>{% for item in strongest %}
<tr><td>{{ item }}</td><td>{{ words[item.status] }}</td><td>{{ weight(item.ls) }}</td><td>{{ weight(item.ln) }}</td>
</tr>{% endfor %}</table>
</div>"""


def notebook_view(learner: Learner) -> str:
    narrator, strongest = Narrator(learner), learner.characterizations(STRONGEST_SHOWN)
    view: Template = Template(_VIEW, autoescape=True)
    return view.render(
        narrator=narrator, log=ChangeLog(narrator), strongest=strongest, words=STATUS_WORDS, weight=weight
    )
