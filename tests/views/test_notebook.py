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
