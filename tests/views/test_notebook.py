from xml.etree import ElementTree

from tests.views.samples import NAME, TARGET


def text_of(html):
    return "".join(ElementTree.fromstring(html).itertext())


def test_the_model_displays_its_rule_and_changes_as_text(awkward):
    text = text_of(awkward._repr_html_())
    assert TARGET in text
    assert f"at row {awkward.changes[0].onset}" in text
    assert str(awkward.characterizations[0]) in text


def test_the_concept_displays_itself_as_text(awkward):
    assert NAME in str(awkward.concept)
    assert text_of(awkward.concept._repr_html_()).startswith(f"{awkward.concept} (precision")


def test_results_and_their_lists_display_as_text(awkward):
    for results in awkward.changes, awkward.segments, awkward.characterizations:
        assert NAME in text_of(results._repr_html_())
        assert len(ElementTree.fromstring(results._repr_html_()).findall(".//tbody/tr")) == len(results)
        assert len(ElementTree.fromstring(results[0]._repr_html_()).findall(".//tbody/tr")) == 1
    onset = awkward.changes[0].onset
    assert NAME in text_of(awkward.compare(range(onset), range(onset, awkward.rows))._repr_html_())
