import numpy as np
import polars as pl
import pytest

from stagger_sym._learners.comparison import compare, encoded
from tests.risks import ONSET, in_north, risk_table, table


def compared(frame, labels, onset=ONSET):
    first = np.arange(len(labels)) < onset
    return compare(*encoded(frame, labels), first, ~first, ("before", "after"), has_dates=False)


def test_a_slice_that_moved_is_named_with_its_own_counts():
    frame, labels, chances = table("rise")
    comparison, north, later = compared(frame, labels), in_north(frame), np.arange(len(labels)) >= ONSET
    (one,) = comparison.slices
    assert str(one) == "region is north"
    assert one.rates == pytest.approx([labels[north & side].mean() for side in (~later, later)])
    assert one.rates_elsewhere == pytest.approx([labels[~north & side].mean() for side in (~later, later)])
    assert comparison.rates == pytest.approx([labels[side].mean() for side in (~later, later)])
    assert comparison.from_inputs + comparison.from_relation == pytest.approx(np.diff(comparison.rates)[0])
    assert comparison.from_relation == pytest.approx((chances - table("steady").chances)[later].mean(), abs=0.02)
    assert abs(comparison.from_inputs) < 0.01


def test_when_only_the_inputs_move_the_difference_is_theirs():
    frame, labels, chances = table("inputs move")
    comparison = compared(frame, labels)
    assert comparison.from_inputs == pytest.approx(chances[ONSET:].mean() - chances[:ONSET].mean(), abs=0.015)
    assert abs(comparison.from_relation) < comparison.margin < 0.03
    assert comparison.slices == ()
    assert {str(one).split()[0] for one in comparison.inputs} == {"plan", "debt"}


@pytest.mark.parametrize("name", ["steady", "daily shocks"])
def test_when_nothing_moves_nothing_is_claimed(name):
    comparison = compared(*table(name).rows(0))
    assert (comparison.slices, comparison.inputs) == ((), ())
    assert "may be chance" in str(comparison)


def test_one_storm_in_a_slice_is_no_move():
    stormy = risk_table(lambda row, frame: 6.0 * in_north(frame) * (abs(row - 6200) < 350))
    assert compared(*stormy.rows(0)).slices == ()


def test_columns_that_tell_the_time_do_not_take_the_credit():
    frame, labels = table("step").rows(0)
    row = pl.int_range(pl.len())
    comparison = compared(frame.with_columns(id=row, day=row % ONSET // 130, month=row // ONSET), labels)
    assert (comparison.set_aside, comparison.slices) == (("month",), ())
    assert abs(comparison.from_inputs) < 0.01 < comparison.margin < 0.15 < comparison.from_relation


@pytest.mark.parametrize("labels", [[True, False], [False] * 4, [True] * 3, [False, True, True]])
@pytest.mark.parametrize("columns", [[], ["age"], ["age", "plan"]])
def test_a_handful_of_rows_claims_nothing(labels, columns):
    frame = table("steady").frame[: len(labels)].select(columns) if columns else pl.DataFrame(height=len(labels))
    comparison = compared(frame, np.array(labels), onset=1)
    assert comparison.rates == (labels[0], np.mean(labels[1:]))
    assert comparison.slices == ()
    assert "may be chance" in str(comparison)
