"""Segments, on kept rows whose groups are known."""

from dataclasses import replace

import numpy as np
import pytest

from stagger_sym._data.attributes import Attribute
from stagger_sym._data.kept import KeptRows
from stagger_sym._data.outcomes import Outcomes
from stagger_sym._data.schema import Schema
from stagger_sym._data.store import Store
from stagger_sym._data.thinning import Thinning
from stagger_sym._learners.segments import segments_of

STORE, PLAN, AGE, MONTHS, AMOUNT = range(5)
SCHEMA = Schema(
    attributes=[
        Attribute("store", "nominal", [f"s{number}" for number in range(200)]),
        Attribute("plan", "nominal", ["monthly", "yearly", "free"]),
        *(Attribute(name, "numeric") for name in ("age", "months", "amount")),
    ]
)


def kept_rows(chance, rows=6000, seed=0):
    """`months` is nearly a copy of `age`."""
    random = np.random.default_rng(seed)
    age = random.integers(20, 80, rows)
    months = 12 * age + random.integers(-30, 30, rows)
    columns = random.integers(200, size=rows), random.integers(3, size=rows), age, months, random.uniform(0, 1e3, rows)
    values = np.column_stack(columns).astype(float)
    return KeptRows.consecutive(rows, values, random.random(rows) < chance(values.T), np.zeros(rows))


def two_groups(columns):
    return np.select([(columns[PLAN] == 0) & (columns[AGE] > 60), columns[AGE] <= 30], [0.6, 0.03], 0.2)


def overlap(segment, kept, inside):
    matched = SCHEMA.matches(segment.expr, kept.values)
    return (matched & inside).sum() / (matched | inside).sum()


@pytest.mark.parametrize("rate", [0, 0.01, 0.3, 1])
@pytest.mark.parametrize("rows", [1, 5, 200, 6000])
def test_no_signal_gives_none(rate, rows):
    assert [segments_of(kept_rows(lambda _: rate, rows, seed), SCHEMA) for seed in range(4)] == [()] * 4


def test_each_group_is_told_once_with_the_figures_of_its_rows():
    kept = kept_rows(two_groups)
    segments = segments_of(kept, SCHEMA)
    assert len(segments) == 2
    for segment, chance in zip(segments, (0.6, 0.03), strict=True):
        assert overlap(segment, kept, two_groups(kept.values.T) == chance) > 0.85
        inside = np.array([segment.matches(SCHEMA.decode(row)) for row in kept.values])
        counted = inside.mean(), kept.labels[inside].mean(), kept.labels[~inside].mean()
        assert (segment.share, segment.rate, segment.rate_elsewhere) == pytest.approx(counted)


def test_intervals_hold_on_other_rows():
    others, held = kept_rows(two_groups, 50_000, seed=99), []
    for seed in range(15):
        for segment in segments_of(kept_rows(two_groups, 1500, seed), SCHEMA):
            rate = others.labels[SCHEMA.matches(segment.expr, others.values)].mean()
            held.append(segment.interval[0] < rate < segment.interval[1])
    assert len(held) > 20
    assert np.mean(held) >= 0.95


def test_a_rare_outcome_in_a_few_of_many_values_is_one_set_even_when_rows_are_thinned():
    kept = kept_rows(lambda columns: np.where(columns[STORE] % 40 == 7, 0.2, 0.003), 40_000)
    outcomes = Outcomes.on(Store.holding(kept, len(kept)), kept)
    Thinning(8192).thin(outcomes)
    (segment,) = segments_of(outcomes.kept(), SCHEMA)
    assert set(segment.expr.value) == {"s7", "s47", "s87", "s127", "s167"}
    assert segment.interval[0] < 0.2 < segment.interval[1]
    assert segment.rate_elsewhere == pytest.approx(0.003, abs=0.001)


def test_a_rare_outcome_in_the_tail_of_a_number_is_found():
    kept = kept_rows(lambda columns: np.where(columns[AMOUNT] > 990, 0.4, 0.001), 20_000)
    (segment,) = segments_of(kept, SCHEMA)
    assert overlap(segment, kept, kept.values[:, AMOUNT] > 990) > 0.8


def test_one_burst_does_not_make_a_segment_of_the_value_that_came_with_it():
    in_burst = np.arange(6000) // 100 == 30
    kept = kept_rows(lambda _: np.where(in_burst, 0.8, 0.2))
    kept.values[in_burst, STORE] = 0
    assert segments_of(kept, SCHEMA) == ()
    order = np.random.default_rng(0).permutation(6000)
    assert len(segments_of(replace(kept.at(order), numbers=kept.numbers), SCHEMA)) == 1
