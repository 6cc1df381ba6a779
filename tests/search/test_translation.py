from stagger_sym._data.attributes import Attribute
from stagger_sym._data.schema import Schema
from stagger_sym._logic.atoms import Atom
from stagger_sym._search.translation import Translator


def test_a_released_value_that_comes_back_is_translated_to_its_new_code():
    shop, north = Attribute("shop", "nominal", ["south", None]), Atom("shop", "=", "north")
    translator = Translator(Schema(attributes=[shop]))
    translator.flatten([north])
    code = shop.encode("north", admit=True)
    assert translator.flatten([north])["value"].tolist() == [code]
