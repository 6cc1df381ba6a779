from hypothesis import given
from hypothesis import strategies as st

from stagger_sym._data.attributes import Attribute
from stagger_sym._data.schema import Schema
from stagger_sym._logic.atoms import Atom, Literal
from stagger_sym._logic.canonical import canonical
from stagger_sym._logic.forms import sorted_form, to_expr
from stagger_sym._search.translation import Translator


def test_a_released_value_that_comes_back_is_translated_to_its_new_code():
    shop, north = Attribute("shop", "nominal", ["south", None]), Atom("shop", "=", "north")
    translator = Translator(Schema(attributes=[shop]))
    translator.flatten([north])
    code = shop.encode("north", admit=True)
    assert translator.flatten([north])["value"].tolist() == [code]


SHOPS = ["north", "south", "east"]
SCHEMA = Schema(
    attributes=[*(Attribute(name, "nominal", SHOPS) for name in "abc"), *(Attribute(name, "numeric") for name in "xyz")]
)
ATOMS = [
    *(Atom(name, "missing") for name in "ax"),
    *(Atom(name, "in", SHOPS[:count]) for name in "abc" for count in (1, 2)),
    *(Atom(name, sign, 3) for name in "xyz" for sign in ("<=", ">")),
]
terms = st.lists(
    st.builds(Literal, st.sampled_from(ATOMS), st.booleans()), min_size=1, max_size=2, unique_by=lambda one: one.atom
)


@given(st.lists(terms, min_size=1, max_size=3))
def test_an_expression_is_canonical_also_where_it_is_taken_as_it_stands(terms):
    translator = Translator(SCHEMA)
    written = to_expr(sorted_form(terms))
    assert translator.expression(translator.flatten([written])) == canonical(written)
