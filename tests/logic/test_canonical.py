import copy
import itertools
import pickle
import random
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sympy import And, Not, Or, false, true

from stagger_sym._logic.atoms import Atom, just_below
from stagger_sym._logic.canonical import canonical, equivalent, implies, shortened
from stagger_sym._logic.cubes import CubeAlgebra, TooComplexError
from stagger_sym._logic.forms import matches, to_form
from stagger_sym._logic.wording import in_words

RED, BLUE, GREEN = (Atom("color", "=", color) for color in ("red", "blue", "green"))
SMALL, LARGE = Atom("size", "=", "small"), Atom("size", "=", "large")
CHEAP, FAIR, DEAR = Atom("price", "<=", 3), Atom("price", "<=", 5), Atom("price", ">", 5)
ATOMS = [RED, BLUE, GREEN, SMALL, LARGE, CHEAP, FAIR, DEAR, Atom("price", ">", 3)]
ATOMS += [Atom("color", "missing"), Atom("price", "missing")]
ATOMS += [Atom("color", "in", ["red", "green"]), Atom("size", "in", ["small", "large"])]
ATOMS += [Atom("price", "=", 3), Atom("price", "in", [3, 5]), Atom("price", ">", just_below(5))]

EVERY_VALUE = {"color": ["red", "blue", "green", "new", None], "size": ["small", "large", "new", None]}
EVERY_VALUE["price"] = [1, 3, 4, 5, 9, None]
SEEN = {"color": ["red", "blue", "green"], "size": ["small", "large", None], "price": [1, 3, 4, 5, 9]}

expressions = st.recursive(
    st.sampled_from(ATOMS),
    lambda parts: st.builds(Not, parts) | st.builds(And, parts, parts) | st.builds(Or, parts, parts),
    max_leaves=10,
)


def rows(values):
    return [dict(zip(values, row, strict=True)) for row in itertools.product(*values.values())]


def holds(expr, row):
    if isinstance(expr, Atom):
        return expr.matches(row)
    if expr is true or expr is false:
        return expr is true
    parts = [holds(part, row) for part in expr.args]
    return not parts[0] if isinstance(expr, Not) else all(parts) if isinstance(expr, And) else any(parts)


def truth_table(expr, values=EVERY_VALUE):
    return [holds(expr, row) for row in rows(values)]


def flags(count):
    return [Atom(f"a{number}", "=", True) for number in range(count)]


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (RED & BLUE, false),
        (RED | ~RED, true),
        (RED | (RED & SMALL), RED),
        (RED & ~BLUE, RED),
        ((RED & SMALL) | (RED & ~SMALL), RED),
        (CHEAP & FAIR, CHEAP),
        (CHEAP | FAIR, FAIR),
        (CHEAP & DEAR, false),
        (FAIR | DEAR, ~Atom("price", "missing")),
        (~(RED | SMALL), ~RED & ~SMALL),
        (RED | BLUE, Atom("color", "in", ["red", "blue"])),
        ((RED & SMALL) | (BLUE & SMALL), Atom("color", "in", ["red", "blue"]) & SMALL),
        (Atom("color", "in", ["red", "blue"]) & ~RED, BLUE),
        (RED | (BLUE & SMALL), RED | (BLUE & SMALL)),
        (CHEAP & Atom("price", ">", just_below(3)), Atom("price", "=", 3)),
    ],
)
def test_known_simplifications(written, expected):
    assert canonical(written) == expected


@given(expressions)
def test_canonical_form_keeps_the_truth_table(expr):
    result = canonical(expr)
    assert [matches(result, row) for row in rows(EVERY_VALUE)] == truth_table(expr)
    assert canonical(result) == result


@given(expressions, expressions)
def test_rewriting_an_expression_leaves_its_canonical_form(expr, other):
    assert canonical((expr & other) | ~(~expr | other)) == canonical(expr)


@given(expressions, expressions, st.sampled_from([None, SEEN]))
def test_implication_agrees_with_truth_tables(first, second, seen):
    tables = truth_table(first, seen or EVERY_VALUE), truth_table(second, seen or EVERY_VALUE)
    expected = all(b for a, b in zip(*tables, strict=True) if a)
    assert implies(canonical(first), canonical(second), seen and seen.get) == expected


@given(expressions)
def test_shortening_agrees_on_the_values_seen_and_is_never_longer(expr):
    short = shortened(expr, SEEN.get)
    assert truth_table(short, SEEN) == truth_table(expr, SEEN)
    assert to_form(short).size <= to_form(canonical(expr)).size


@given(expressions)
def test_sets_need_not_be_made(expr):
    plain = canonical(expr, sets=False)
    assert all(atom.relation != "in" for atom in plain.free_symbols)
    assert canonical(plain) == canonical(expr)


def test_a_thousand_values_are_one_condition():
    dests = [Atom("dest", "=", number) for number in range(1024)]
    rule = canonical(Or(*dests) & SMALL & ~dests[0])
    assert rule == Atom("dest", "in", range(1, 1024)) & SMALL
    assert to_form(rule).size == 2
    assert implies(rule, Atom("dest", "in", range(1024)))


def test_identity_does_not_rest_on_the_values_seen():
    assert canonical(BLUE | GREEN) != canonical(~RED)
    assert not equivalent(BLUE | GREEN, ~RED)
    assert equivalent(BLUE | GREEN, ~RED, SEEN.get)
    assert shortened(BLUE | GREEN, SEEN.get) == ~RED


def test_a_negation_is_not_multiplied_out():
    atoms = flags(15)
    rule = Or(*(And(*atoms[at : at + 3]) for at in range(0, 15, 3)))
    assert canonical(~rule) == ~rule
    assert canonical(And(*(~term for term in rule.args))) == ~rule


@pytest.mark.parametrize("seed", range(5))
def test_twenty_atoms_keep_their_meaning(seed):
    draw, atoms = random.Random(seed), flags(20)
    rule = Or(*(And(*(draw.choice([atom, ~atom]) for atom in draw.sample(atoms, 3))) for _ in range(12)))
    result = canonical(rule)
    for _ in range(200):
        row = {atom.attribute: draw.random() < 0.5 for atom in atoms}
        assert matches(result, row) == holds(rule, row)


def test_past_the_cap_is_an_error_not_a_silent_pass():
    atoms = flags(44)
    pairs = list(zip(atoms[::2], atoms[1::2], strict=True))
    with pytest.raises(TooComplexError):
        canonical(And(*(a | b for a, b in pairs[:11])) | Or(*(a & b for a, b in pairs[11:])))


def test_atoms_tell_types_apart_and_survive_copying():
    atoms = [Atom("a", "=", 1), Atom("a", "=", "1"), Atom("a", "=", True)]
    assert len(set(atoms)) == 3
    assert Atom("a", "in", [1, 2]) != Atom("a", "in", [True, 2])
    assert pickle.loads(pickle.dumps(Atom("a", "in", [2, 1]))) == Atom("a", "in", [1, 2])
    assert pickle.loads(pickle.dumps(RED & ~CHEAP)) == copy.deepcopy(RED & ~CHEAP) == RED & ~CHEAP


@pytest.mark.parametrize(
    ("expr", "words"),
    [
        (BLUE | GREEN, "color is blue or green"),
        (~BLUE & ~GREEN & SMALL, "color is neither blue nor green and size is small"),
        (Atom("a", "in", range(8, 13)) & SMALL, "a is one of (8, 9, 10, 11, 12) and size is small"),
        (~Atom("a", "in", "vwxyz") & ~Atom("a", "missing"), "a is none of (v, w, x, y, z, missing)"),
        (Atom("x", ">", just_below(0)) & Atom("x", "<=", just_below(0.3)), "0 <= x < 0.3"),
        (FAIR & Atom("price", ">", 3) & (RED | SMALL), "3 < price <= 5 and (color is red or size is small)"),
        ((RED | BLUE) & (DEAR | SMALL), "(color is blue or red) and (price > 5 or size is small)"),
        (~CHEAP, "price > 3 or missing"),
        (FAIR & ~CHEAP, "3 < price <= 5"),
        (~((RED & SMALL) | (BLUE & DEAR)), "not ((color is blue and price > 5) or (color is red and size is small))"),
        (Atom("a\x1b[2J", "=", "this or that"), 'a\\x1b[2J is "this or that"'),
        (Atom("a", "=", "missing") | Atom("a", "missing"), 'a is "missing" or missing'),
    ],
)
def test_wording(expr, words):
    assert in_words(canonical(expr)) == words


@given(expressions)
def test_a_negation_is_passed_over_only_if_it_would_be_longer(expr):
    with mock.patch.object(CubeAlgebra, "needs_more_than", return_value=False):
        both_tried = canonical.__wrapped__(expr)
    assert canonical(expr) == both_tried
