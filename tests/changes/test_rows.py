import numpy as np
import polars as pl
import pytest
from sympy import true

from stagger_sym._changes import scan
from stagger_sym._changes.accounts import Dated
from stagger_sym._changes.blocks import equal_blocks, running_sums
from stagger_sym._changes.evidence import Shocks
from stagger_sym._changes.findings import Findings, Step
from stagger_sym._changes.rows import Groups, chances_of, rows_of
from stagger_sym._data.kept import KeptRows
from stagger_sym._search.bins import Bins
from stagger_sym._search.table import NOMINAL
from stagger_sym._search.translation import Translator
from tests.stores import encoded

ROWS = 8000
PLACES = np.arange(ROWS)


def rows_with(shifts):
    """Their true log odds are those that they carry, plus `shifts`."""
    random = np.random.default_rng(0)
    log_odds = random.normal(size=ROWS)
    labels = random.random(ROWS) < chances_of(log_odds + shifts)
    schema, values = encoded(pl.DataFrame({"shop": random.choice(["north", "south"], ROWS)}))
    bins = Bins.fitted(values, np.array([NOMINAL]), Bins())
    kept = KeptRows.consecutive(ROWS, values, labels, np.zeros(ROWS))
    blocks = equal_blocks(np.arange(0, ROWS + 1, 100))
    return rows_of(kept, log_odds, blocks, bins, bins.encode(values), Translator(schema))


@pytest.mark.parametrize("members", [PLACES, PLACES[::2]], ids=["a run of rows", "scattered rows"])
def test_each_group_gets_its_own_factor_and_other_rows_none(members):
    rows = rows_with(np.where(PLACES < ROWS // 2, -1.0, 0.5))
    group = np.where(members < ROWS // 2, 0, 2)
    fit = rows.fit([Groups(members, group, sloped=False)])
    levels = fit.factors[0][:, 0]
    assert levels == pytest.approx([-1, 0, 0.5], abs=0.15)
    moved = np.zeros(ROWS)
    moved[members] = levels[group]
    assert fit.log_odds - rows.log_odds == pytest.approx(moved)


def test_sums_by_block_and_running_sums_are_plain_sums():
    rows = rows_with(0.0)
    chances = rows.chances
    counts = 1.0 + PLACES % 3
    parts = counts * np.array([np.ones(ROWS), chances, rows.positive - chances, chances * (1 - chances)])
    inside = PLACES[(PLACES % 7 == 0) & (PLACES > 250)]
    plain = [np.bincount(inside // 100, part[inside]) for part in parts]
    assert np.array(rows.blocks.sums(inside, rows.positive, chances, counts)[:4]) == pytest.approx(np.array(plain))
    assert running_sums(rows.positive, chances, counts)[:, 1:] == pytest.approx(parts.cumsum(axis=1))


def test_a_scan_tests_the_last_steps_again_and_leaves_the_others_to_the_next():
    onsets = 1600, 3200, 4800, 6400
    rows = rows_with(2.0 * (PLACES // 1600 % 2) - 1)
    steps = [
        Step(true, Dated(20, onset, onset, onset), at % 2 == 0, range(onset - 200, onset + 200), tested=onset + 200)
        for at, onset in enumerate(onsets)
    ]
    found = Findings(tuple(steps))
    for expected in [False, False, True, True], [True] * 4:
        found, _ = scan.scan(rows, found, Shocks(), searches=False)
        assert [step.tested == ROWS for step in found.steps] == expected
