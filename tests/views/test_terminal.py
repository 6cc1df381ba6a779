import re

from sympy import true

from stagger_sym._logic.atoms import Atom
from stagger_sym._models.model import record_of
from stagger_sym._results.concept import Segment
from stagger_sym._results.explanation import Explanation, Factor
from stagger_sym._views import terminal
from stagger_sym._views.formatting import percent
from stagger_sym.datasets import paper_concepts
from tests.views.samples import LABEL, NAME, OTHER_NAME, RED, TARGET, VALUE, printed, text_with


def test_the_summary_gives_the_rule_the_weights_and_the_baselines(drifting):
    text, total = printed(terminal.summary(record_of(drifting))), drifting.history.timeline.total
    assert f"the label is True when {drifting.concept}" in text
    assert re.search(r"LS +LN +matches", text)
    assert f"{percent(total.correct, 1200)}  this model" in text
    assert f"{percent(total.majority_correct, 1200)}  always the majority label" in text
    assert f"{percent(total.no_change_correct, 1200)}  repeat the last label" in text


def test_the_weights_come_with_the_rows_that_they_rest_on(drifting):
    text = printed(terminal.summary(record_of(drifting)))
    matched, rows = map(int, re.search(rf"(\d+) of (\d+) +established +{drifting.concept}", text).groups())
    assert matched == sum(drifting.concept.matches(x) for x, _ in list(paper_concepts())[-rows:])


def test_inspection_tells_each_change_and_which_error_joined_which_sponsors(awkward):
    text, node = printed(terminal.inspection(record_of(awkward))), record_of(awkward).concept_node
    assert awkward.changes
    for change in awkward.changes:
        assert f"at row {change.onset:,}" in text
    facts, story = awkward.lineage.nodes[node], text.partition("Story of the rule")[2]
    assert re.search(f"At row {node.born:,}, an error of {facts['error']} .* led to:\\s+{facts['operator']} of", story)
    assert f"gives   {awkward.concept}" in story


def test_an_explanation_runs_from_the_prior_to_the_prediction(drifting):
    explained = drifting.explain_one({"color": "red", "shape": "circular", "size": "small"})
    lines = printed(terminal.explanation(record_of(drifting), explained)).strip().splitlines()
    assert lines[0] == "Prediction: the label is False"
    assert lines[3].split()[-2:] == ["prior", "odds"]
    assert re.search(r"\S+%", lines[-1])[0] == percent(explained.probability)
    assert "the label is True" in printed(terminal.explanation(record_of(drifting), explained, 0)).splitlines()[0]


def test_users_text_stays_text(awkward):
    record = record_of(awkward)
    views = [
        terminal.summary(record),
        terminal.inspection(record),
        terminal.explanation(record, awkward.explain_one({NAME: VALUE})),
    ]
    for text in map(printed, views):
        assert all(words in text for words in (NAME, VALUE, OTHER_NAME, TARGET, LABEL))
        assert "\x1b" not in text
    assert NAME in printed(terminal.change_line(record, awkward.changes[0]))


def test_segments_are_listed_with_their_rows():
    segment = Segment(Atom("color", "in", ["blue", "red"]), 0.25, 0.413, (0.36, 0.47), 0.0172)
    text = printed(terminal.summary(text_with(segments=(segment,)).record))
    assert re.search(r"25% +41% +1.7% +36% to 47% +color is blue or red", text)
    assert "Counted on rows 0 to 599." in text
    assert "No group was found" in printed(terminal.summary(text_with(segments=()).record))


def test_a_model_that_has_learned_nothing_says_so(learner_class):
    assert "No rows have been learned yet." in printed(terminal.inspection(record_of(learner_class())))


def test_the_factor_that_stands_for_the_rest_comes_last():
    explained = Explanation(0.5, (Factor(true, True, 4), Factor(RED, True, 2)), 0.8)
    *_, named, rest = printed(terminal.explanation(text_with().record, explained)).strip().splitlines()
    assert named.split() == ["x", "2", "50%", "yes", "color", "is", "red"]
    assert " ".join(rest.split()) == "x 4 80% all the smaller factors together"
