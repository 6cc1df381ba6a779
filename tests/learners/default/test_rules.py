"""Finding the one short rule."""

import warnings

import numpy as np
import polars as pl
import pytest

from stagger_sym import Stagger, StaggerError, StaggerWarning, datasets
from stagger_sym._logic.forms import to_form

SEEDS = pytest.mark.parametrize("seed", range(3))


def size(model):
    return to_form(model.concept.expr).size


def verdicts(model, frame):
    return np.array([model.concept.matches(row) for row in frame.iter_rows(named=True)])


def letters(seed, rows, columns="abcdefgh", values="xyz"):
    random = np.random.default_rng(seed)
    return pl.DataFrame({name: random.choice(list(values), rows) for name in columns}), random


def labelled(frame, rule, random=None, noise=0.0):
    truth = frame.select(rule).to_series().to_numpy()
    return truth ^ (random.random(len(frame)) < noise) if noise else truth


def is_(name, value):
    return pl.col(name) == value


@SEEDS
@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ((is_("a", "x") & ~is_("b", "y")) | is_("c", "z"), "c is z or (a is x and b is not y)"),
        (
            ~((is_("a", "x") & is_("b", "y")) | (is_("c", "z") & is_("d", "x"))),
            "not ((a is x and b is y) or (c is z and d is x))",
        ),
    ],
)
def test_and_or_and_not_together(taught, seed, rule, words):
    frame, random = letters(seed, 2000)
    model = taught(frame, labelled(frame, rule, random, 0.05))
    assert (str(model.concept), model.changes) == (words, [])
    assert min(model.concept.precision, model.concept.recall) > 0.85


@SEEDS
def test_exclusive_or_among_twenty_attributes(taught, seed):
    frame, random = letters(seed, 1000, "abcdefghijklmnopqrst", "xy")
    rule = is_("c", "x") ^ is_("q", "x")
    model = taught(frame, labelled(frame, rule, random, 0.05))
    assert size(model) == 4
    assert (verdicts(model, frame) == labelled(frame, rule)).all()


@SEEDS
def test_the_multiplexer(taught, seed):
    stream = datasets.multiplexer(2500, seed=seed)
    model = taught(stream.frame, stream.labels)
    assert (size(model), model.changes) == (32, [])
    assert (verdicts(model, stream.frame) == stream.truth).all()


@SEEDS
@pytest.mark.parametrize(("problem", "literals"), [(1, 7), (3, 4)])
def test_the_monks_problems(taught, data_folder, seed, problem, literals):
    table = pl.read_csv(data_folder / f"monks-{problem}-test.csv")
    drawn = table.sample(2000, with_replacement=True, seed=seed)
    model = taught(drawn.drop("class"), drawn["class"])
    assert size(model) == literals
    assert (verdicts(model, table) == (table["class"] == "yes").to_numpy()).all()


@pytest.mark.parametrize(("name", "positive"), [("weather", "yes"), ("bank-marketing", "yes"), ("elec2", "UP")])
def test_on_real_data_the_rule_is_short_and_picks_out_the_positives_that_follow(data_folder, name, positive):
    table = pl.read_csv(data_folder / f"{name}.csv", infer_schema_length=None)
    model, matched, sizes = Stagger(), [], []
    labels = (table[:, -1] == positive).to_numpy()
    quietly = warnings.catch_warnings(action="ignore", category=StaggerWarning)
    with pytest.warns(StaggerWarning) if name == "elec2" else quietly:
        for start in range(0, len(table), 100):
            rows, told = table[start : start + 100, :-1], labels[start : start + 100]
            matched += list(verdicts(model, rows))
            model.test_then_train(rows, told)
            sizes.append(size(model))
    assert np.corrcoef(matched, labels)[0, 1] > 0.35
    # Where the label is rare, a rule that marks its risk is worth having though most of its rows are negative.
    assert labels.mean() < 0.2 or sum(matched == labels) > max(sum(labels), sum(~labels))
    assert max(np.quantile(sizes, 0.95), sizes[-1]) <= 12


@SEEDS
@pytest.mark.parametrize("share", [0.5, 0.1])
def test_when_there_is_nothing_to_find_it_says_so(taught, seed, share):
    frame, random = letters(seed, 5000)
    model = taught(frame.with_columns(x=random.normal(size=5000)), random.random(5000) < share)
    assert (model.concept.found, model.changes) == (False, [])
    assert "no rule" in str(model.concept)


@SEEDS
def test_thresholds_and_intervals_are_round(taught, seed):
    random = np.random.default_rng(seed)
    frame = pl.DataFrame(random.uniform(0, 100, (3000, 4)), list("wxyz"))
    model = taught(frame, labelled(frame, pl.col("x").is_between(20, 45) | (pl.col("z") > 90), random, 0.03))
    assert (str(model.concept), model.changes) == ("z > 90 or 20 < x <= 45", [])


@SEEDS
def test_one_positive_in_a_hundred(taught, seed):
    frame, _ = letters(seed, 6000, values="0123456789")
    assert str(taught(frame, labelled(frame, is_("a", "3") & is_("e", "7"))).concept) == "a is 3 and e is 7"


@SEEDS
def test_five_hundred_negatives_first(taught, seed):
    frame, _ = letters(seed, 1500)
    rule = is_("a", "x") & is_("b", "y")
    frame = pl.concat([frame.filter(~rule)[:500], frame[700:]])
    assert str(taught(frame, labelled(frame, rule)).concept) == "a is x and b is y"


def test_a_rule_on_a_value_and_an_attribute_that_arrive_late():
    frame, _ = letters(0, 1500)
    model, late = Stagger(), frame[500:].with_columns(pl.col("a").replace("z", "new")).rename({"h": "fresh"})
    model.test_then_train(frame[:500], labelled(frame[:500], is_("h", "x")))
    model.test_then_train(late, labelled(late, is_("a", "new") & is_("fresh", "y")))
    assert str(model.concept) == "a is new and fresh is y"


def test_a_thousand_attributes(taught):
    stream = datasets.random_dnf(1500, concepts=1, attributes=1000, noise=0.05)
    model = taught(stream.frame, stream.labels)
    assert (model.concept.expr, model.changes) == (stream.phases[0].expr, [])
    assert len(model.characterizations) < 70


def test_ids_and_times_are_set_aside_with_a_warning(taught):
    stream = datasets.classic(1500)
    frame = stream.frame.with_row_index("clock").with_columns(id=pl.format("no. {}", "clock"))
    with pytest.warns(StaggerWarning, match="'id' holds ids"), pytest.warns(StaggerWarning, match="'clock' only rises"):
        model = taught(frame, stream.labels)
    assert [change.kind for change in model.changes] == ["drift", "drift"]
    assert {name for item in model.characterizations for name in to_form(item.expr).attributes} <= {
        *stream.frame.columns
    }


def test_max_literals_holds_the_rule_short(taught):
    stream = datasets.random_dnf(concepts=1)
    assert [size(taught(stream.frame, stream.labels, max_literals=most)) for most in (2, 4, 40)] == [2, 4, 6]
    with pytest.raises(StaggerError, match="max_literals"):
        Stagger(max_literals=0)
