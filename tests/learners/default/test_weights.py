"""Rows that stand for many."""

import pickle

import numpy as np
import polars as pl
import pytest

from stagger_sym import PaperStagger, Stagger, StaggerError, condition
from stagger_sym._models.model import record_of

SEGMENTS, ONSET_DAY = 12, 70


def counts(scale, days=120, shocks=0.1, rise=0.6):
    """A row for each day, segment and label. From one day the odds rise where the plan is c."""
    random = np.random.default_rng(0)
    day = np.arange(days).repeat(SEGMENTS)
    region, plan = np.divmod(np.tile(np.arange(SEGMENTS), days), 4)
    log_odds = -2 + 0.5 * region + shocks * random.normal(size=days)[day] + rise * (day >= ONSET_DAY) * (plan == 2)
    trials = random.poisson(scale * (1 + plan))
    hits = random.binomial(trials, 1 / (1 + np.exp(-log_odds)))
    columns = {"region": np.array(list("xyz"))[region], "plan": np.array(list("abcd"))[plan]}
    table = pl.DataFrame({"day": np.datetime64("2025-01-01") + day, **columns})[np.arange(len(day)).repeat(2)]
    return table.with_columns(y=np.arange(len(table)) % 2 == 0, n=np.column_stack([hits, trials - hits]).ravel())


def learned(table, **options):
    model = Stagger(**options)
    model.test_then_train(table.drop("y"), table["y"], time="day", weight="n")
    return model


def lasting(model):
    return [change for change in model.changes if change.kind != "noise"]


@pytest.mark.parametrize(("scale", "memory"), [(15, None), (1e9, None), (15, 4096), (1e9, 4096)])
def test_a_change_is_named_dated_and_counted_by_the_rows_that_the_table_stands_for(scale, memory):
    table = counts(scale, days=240 if memory else 120)
    model = learned(table, memory=memory)
    (change,) = lasting(model)
    assert change.where == condition("plan = 'c'")
    assert abs(change.onset_time.timetuple().tm_yday - 1 - ONSET_DAY) <= 2
    since = table.filter(pl.col("day") >= change.onset_time, plan="c")
    assert change.rate_after == pytest.approx(since.filter("y")["n"].sum() / since["n"].sum(), abs=0.01)
    assert change.share == pytest.approx(0.3, abs=0.02)
    assert model.history.timeline.total[:2] == (table["n"].sum(), table.filter("y")["n"].sum())
    assert record_of(model).kept.weights.sum() == pytest.approx(table["n"].sum())


def test_counts_give_the_story_of_the_rows_written_out():
    table = counts(5)
    rows = table[np.arange(len(table)).repeat(table["n"])].sample(fraction=1, shuffle=True, seed=0)
    (written,), (counted,) = lasting(learned(rows.sort("day").with_columns(n=1))), lasting(learned(table))
    assert counted.where == written.where
    assert abs((counted.onset_time - written.onset_time).days) <= 2
    assert (counted.rate_before, counted.rate_after) == pytest.approx(
        (written.rate_before, written.rate_after), abs=0.005
    )


@pytest.mark.parametrize("shocks", [0, 0.1, 0.5])
def test_billions_of_rows_do_not_make_a_change_of_every_swing(shocks):
    model = learned(counts(1e9, shocks=shocks, rise=0))
    assert not lasting(model)
    assert len(model.changes) <= 12


def test_results_do_not_depend_on_batches_or_on_a_save():
    table = counts(15, days=90).with_columns(n=pl.when(pl.row_index() < 100).then(1).otherwise("n"))
    whole = Stagger()
    expected = whole.test_then_train(table.drop("y"), table["y"], time="day", weight="n")
    model, predicted = Stagger(), []
    for row in table[:300].iter_rows(named=True):
        x = {name: row[name] for name in ("region", "plan")}
        predicted.append(model.predict_proba_one(x)[True])
        assert model.explain_one(x).probability == pytest.approx(predicted[-1])
        model.learn_one(x, row["y"], time=row["day"], weight=row["n"])
    for part in table[300:].iter_slices(777):
        model = pickle.loads(pickle.dumps(model))
        predicted += list(model.test_then_train(part.drop("y", "n"), part["y"], time="day", weight=part["n"]))
    assert (predicted, model.changes) == (list(expected), whole.changes)


@pytest.mark.parametrize("learner", [Stagger, PaperStagger])
def test_weights_of_one_change_nothing_and_a_weight_of_zero_is_no_row(learner):
    table = counts(15, days=20)
    weighted, plain = learner(), learner()
    weighted.test_then_train(table["region", "plan"], table["y"], weight=table["n"] % 2)
    odd = table.filter(pl.col("n") % 2 == 1)
    plain.test_then_train(odd["region", "plan"], odd["y"])
    assert (weighted.rows, weighted.characterizations) == (plain.rows, plain.characterizations)


@pytest.mark.parametrize(
    ("learner", "weight", "message"),
    [
        (Stagger, [1, -2], "row 1 .* is -2"),
        (Stagger, [None, 1], "row 0 .* is missing"),
        (Stagger, [1], "one weight for each"),
        (Stagger, "count", "no column"),
        (PaperStagger, 2, "default learner"),
    ],
)
def test_a_bad_weight_is_refused_and_changes_nothing(learner, weight, message):
    model = learner()
    with pytest.raises(StaggerError, match=message):
        model.test_then_train(pl.DataFrame({"x": [1, 2]}), [True, False], weight=weight)
    assert model.rows == 0
