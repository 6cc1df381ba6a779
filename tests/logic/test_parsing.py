import pytest
from hypothesis import given
from hypothesis import strategies as st
from sympy import And, Contains, Eq, FiniteSet, Interval, Ne, Not, Or, Symbol, Xor, false, symbols, true
from sympy.core.symbol import Str

from stagger_sym import StaggerError, condition, implies
from stagger_sym._logic.atoms import Atom, just_below
from stagger_sym._logic.binding import ColumnFacts, bound
from stagger_sym._logic.canonical import canonical
from stagger_sym._logic.forms import matches
from stagger_sym._logic.wording import in_words

RED, BLUE, BIG = Atom("color", "=", "red"), Atom("color", "=", "blue"), Atom("x", ">", 4)
NO_X = Atom("x", "missing")
x, y, color = symbols("x y color")


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("color = 'red' AND x > 4", RED & BIG),
        ('color == "red" and 4 < x', RED & BIG),
        ("color=red and x>4", RED & BIG),
        ("'red' = color", RED),
        ("color is red or x > 4", RED | BIG),
        ("color is red OR color is blue", RED | BLUE),
        ("color is red or blue and x > 4", (RED | BLUE) & BIG),
        ("color in ('red', 'blue')", RED | BLUE),
        ("color not in ['red', \"blue\"]", ~RED & ~BLUE),
        ("color is not one of (red, blue)", ~RED & ~BLUE),
        ("color is red or color in (blue) or not x > 4", RED | BLUE | ~BIG),
        ("color != 'red' and color <> 'blue'", ~RED & ~BLUE),
        ("x IS NULL", NO_X),
        ("x is not null", ~NO_X),
        ("x is missing or x > 4", NO_X | BIG),
        ("x between -1.5 and 4e0", Atom("x", ">", just_below(-1.5)) & Atom("x", "<=", 4)),
        ("9 >= x > 4", BIG & Atom("x", "<=", 9)),
        ("x = 3 or x > 4", Atom("x", "=", 3) | BIG),
        ("\"a and b\" > 1 and `it's` = 'it''s'", Atom("a and b", ">", 1) & Atom("it's", "=", "it's")),
        ("'hours per week' > 40", Atom("hours per week", ">", 40)),
        ("order > 1 and date is not 007", Atom("order", ">", 1) & ~Atom("date", "=", "007")),
        ("id = 9007199254740993", Atom("id", "=", 9007199254740993)),
        ("is_late and not paid", Atom("is_late", "=", True) & ~Atom("paid", "=", True)),
        ("paid IS FALSE", Atom("paid", "=", False)),
        ("0 > 3", Atom("0", ">", 3)),
        ("always", true),
        ("never", false),
        ((x > 4) & Eq(color, Str("red")), RED & BIG),
        (Ne(color, Symbol("red")), ~RED),
        (Contains(color, FiniteSet(Str("red"), Str("blue"))), RED | BLUE),
        (Contains(x, Interval.Lopen(4, 9)), BIG & Atom("x", "<=", 9)),
        (Xor(RED, x > 4), (RED & ~BIG) | (~RED & BIG)),
    ],
    ids=str,
)
def test_what_people_write(written, expected):
    assert condition(written) == canonical(expected)


NAMES = ["color", "hours per week", "emp.var.rate", "capital-gain", "time in hospital", "speed (rpm)", "größe [m]"]
VALUES = ["red", "blue-collar", ">50K", "<=50K", "OR", "Not in universe", "O'Brien", "this or that", "missing", "", 7]
ATOMS = [Atom(name, "=", value) for name in NAMES[::2] for value in VALUES]
ATOMS += [Atom(name, "in", VALUES[:size]) for name in NAMES[::2] for size in (3, 6, 11)]
ATOMS += [Atom(name, side, cut) for name in NAMES[1::2] for side in (">", "<=") for cut in (-2.5, just_below(0), 1e22)]
ATOMS += [Atom(name, "missing") for name in NAMES]


@given(
    st.recursive(
        st.sampled_from(ATOMS),
        lambda parts: st.builds(Not, parts) | st.builds(And, parts, parts) | st.builds(Or, parts, parts),
        max_leaves=5,
    )
)
def test_printed_wording_reads_back(expr):
    assert condition(in_words(canonical(expr))) == canonical(expr)


@pytest.mark.parametrize("cut", [15, 0, -3, 0.1, 1e22])
def test_every_comparison_is_exact(cut):
    numbers = [cut - 0.5, just_below(cut), cut, -just_below(-cut), cut + 0.5]
    tests = {">=": float.__ge__, ">": float.__gt__, "<": float.__lt__, "<=": float.__le__, "==": float.__eq__}
    for sign, holds in tests.items():
        rule = condition(f"x {sign} {cut}")
        assert [matches(rule, {"x": number}) for number in numbers] == [holds(float(n), float(cut)) for n in numbers]
        assert not matches(rule, {})


@pytest.mark.parametrize(
    ("written", "problem"),
    [
        ("", "empty"),
        ("x >", "compare columns with values"),
        ("x > 4 and", "compare columns with values"),
        ("(x > 4", "compare columns with values"),
        ("color = 'red", 'goes wrong at "\'red"'),
        ("x > y", "followed by a number, not by 'y'"),
        ("x + y > 4", "'x + y' is no plain name"),
        ("abs(x) > 4", "compare columns with values"),
        ("x == 1 & y == 2", "no plain name"),
        ("color == 'red' & x > 4", "compare columns with values"),
        ("color like 'r%'", "compare columns with values"),
        ("x > 4; select 1", "no plain name"),
        ("print('hello')", "compare columns with values"),
        ("x > 4 or x = 'red'", "both with a number and with the text 'red'"),
        ("(" * 500 + "x > 4" + ")" * 500, "cannot read the condition"),
        (x > y, "followed by a number"),
        (x + y > 4, "not a column"),
        (x + 1, "not a condition"),
        (color == "red", "use Eq"),
        (None, "not a NoneType"),
    ],
    ids=lambda part: str(part)[:30],
)
def test_what_cannot_be_read_is_refused(written, problem):
    with pytest.raises(StaggerError) as error:
        condition(written)
    assert problem in str(error.value)


def test_implication_knows_numbers_and_values():
    assert implies(x > 5, x > 4)
    assert implies("x = 5", "x >= 5")
    assert implies("color is red and x > 5", "color in (red, blue)")
    assert not implies("x > 4", "x > 5")
    assert not implies("not x <= 4", "x > 4")


COLUMNS = {
    "color": ColumnFacts(False, ["red", "blue"]),
    "hour": ColumnFacts(True),
    "zip": ColumnFacts(False, ["02134", "10001"]),
}


def test_values_take_the_spelling_of_their_column():
    assert bound("zip = 2134 and hour = '07'", COLUMNS) == Atom("zip", "=", "02134") & Atom("hour", "=", 7)


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ("colour is red", "there is no column 'colour'; the nearest is 'color'"),
        ("HOUR > 3 or HOUR is missing", "there is no column 'HOUR'; the nearest is 'hour'"),
        ("color in (red, bleu)", "column 'color' has no value 'bleu'; the nearest is 'blue'"),
        ("color > 3", "column 'color' holds categories"),
        ("hour is noon", "column 'hour' holds numbers, so it has no value 'noon'"),
    ],
)
def test_a_wrong_column_or_value_is_named(written, message):
    with pytest.raises(StaggerError, match=message):
        bound(written, COLUMNS)
