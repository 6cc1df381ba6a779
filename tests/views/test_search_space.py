from itertools import permutations
from xml.etree import ElementTree

import polars as pl
import pytest

from stagger_sym import Characterization, PaperStagger
from stagger_sym._evidence import Counts
from stagger_sym._logic.atoms import Atom
from stagger_sym._logic.canonical import canonical, implies
from stagger_sym._logic.wording import in_words
from stagger_sym._models.model import record_of
from stagger_sym._results.history import Snapshot
from stagger_sym._views.search_space import LOOKS, RULE_LOOK, levels, search_space
from tests.views.samples import NAME, TARGET, VALUE, learned, text_with

A, B, C, D, E = (Atom(name, "=", "x") for name in "abcde")
XLINK_TITLE = "{http://www.w3.org/1999/xlink}title"


def drawn(model):
    return ElementTree.fromstring(model.search_space()._repr_svg_())


def ellipses(svg):
    """By the words in each one's tooltip."""
    links = svg.iterfind(".//{*}g[@class='node']//{*}a")
    return {link.get(XLINK_TITLE): link for link in links}


def test_the_picture_shows_status_weights_and_sponsorship(drifting):
    svg, snapshot = drawn(drifting), record_of(drifting).snapshot
    shown = ellipses(svg)
    assert set(shown) == {str(item) for item in snapshot.characterizations}
    for item in snapshot.characterizations:
        look = RULE_LOOK if item.node == snapshot.concept else LOOKS[item.status]
        assert shown[str(item)].find("{*}ellipse").get("fill") == look["fillcolor"]
        assert " · " in "".join(shown[str(item)].itertext())
    marks = {text.text.strip() for text in svg.iterfind(".//{*}g[@class='edge']//{*}text")}
    assert {"AND", "OR"} <= marks <= {"AND", "OR", "NOT"}


def test_the_concepts_that_were_replaced_lie_on_either_side_of_their_sponsors(drifting):
    x = {words: float(link.find("{*}ellipse").get("cx")) for words, link in ellipses(drawn(drifting)).items()}
    assert x["color is red and shape is squarish"] < x["color is red"] < x["shape is circular or size is small"]


@pytest.mark.parametrize("max_columns", [3, 5, 20])
def test_what_implies_another_is_never_to_its_right(max_columns):
    exprs = [
        A & B & C & D,
        A & B & C,
        A & B,
        A,
        ~B,
        A | (B & C),
        A | B,
        A | B | C,
        A | B | C | D | E,
        (A | B) & (C | D),
    ]
    level = levels(list(map(canonical, exprs)), max_columns)
    assert len(set(level.values())) <= max_columns
    assert level[A] == level[~B] == 0
    for specific, general in permutations(level, 2):
        if implies(specific, general):
            assert level[specific] < level[general] + (max_columns < 20)


def test_users_text_stays_text(awkward):
    svg = drawn(awkward)
    link = ellipses(svg)[f"{NAME} is {VALUE}"]
    assert " ".join(text.text for text in link.iterfind("{*}text")).startswith(f"{NAME} is {VALUE}")
    assert str(awkward.concept) in ellipses(svg)
    caption = " ".join(text.text for text in svg.iterfind("./{*}g/{*}text"))
    assert TARGET in caption
    assert NAME in caption


def test_a_model_that_has_learned_nothing_is_drawn(learner_class):
    assert "No rule found" in "".join(drawn(learner_class()).itertext())


def test_mushroom_fits_a_screen(data_folder):
    frame = pl.read_csv(data_folder / "mushroom.csv", null_values="?").sample(1500, shuffle=True, seed=0)
    model = learned(PaperStagger(positive="poisonous"), frame.drop("class"), frame["class"])
    svg = drawn(model)
    assert 10 < len(ellipses(svg)) < len(model.lineage) / 5
    assert max(map(float, svg.get("viewBox").split())) < 2000


def test_a_retraction_is_drawn_with_its_row_and_its_reason(drifting):
    retracted = {item.node for item in record_of(drifting).snapshot.characterizations if item.status == "retracted"}
    move = [move for move in drifting.history.moves if move.kind == "retract" and move.node in retracted][-1]
    svg = drawn(drifting)
    assert f"retracted at row {move.row:,}" in "".join(ellipses(svg)[in_words(move.expr)].itertext())
    caption = " ".join(text.text for text in svg.iterfind("./{*}g/{*}text"))
    assert f"was retracted at row {move.row:,}" in caption
    assert move.reason in caption


def test_the_rule_is_written_whole_and_other_long_sets_are_counted():
    places = Atom("color", "in", [f"shade{number}" for number in range(60)])
    rule, other = (Characterization(expr, 0, "established", Counts(1, 1, 1, 1)) for expr in (places & A, places))
    record = text_with(snapshot=Snapshot(600, rule.node, (rule, other))).record
    shown = ellipses(ElementTree.fromstring(search_space(record)._repr_svg_())).values()
    labels = sorted((" ".join(text.text for text in link.iterfind("{*}text")) for link in shown), key=len)
    assert labels[0].startswith("color is one of 60 values")
    assert labels[1].startswith(str(rule))
