import numpy as np
import polars as pl
import pytest

from stagger_sym import Stagger
from stagger_sym._jobs.leaks import leaking_columns
from stagger_sym._models.model import record_of
from stagger_sym.datasets import classic

ROWS = 1500
x, z, chance = np.random.default_rng(0).random((3, ROWS))
delay = np.random.default_rng(1).exponential(15, ROWS)
stores = np.arange(ROWS) % 30
both = (x > 0.3) & (z > 0.4)


@pytest.mark.parametrize(
    ("columns", "labels", "leaks"),
    [
        ({"gauge": delay}, delay + 30 * (chance - 0.5) > 25, ["gauge"]),
        ({"flag": both ^ (chance < 0.02)}, both, ["flag"]),
        ({"amount": np.where(both, delay, np.nan)}, both, ["amount"]),
        ({"copy": chance < 0.3}, chance < 0.3, ["copy"]),
        ({}, both, []),
        ({}, x > 0.6, []),
        ({"store": stores.astype(str)}, stores == 7, []),
        ({}, (x > 0.6) ^ (chance < 0.05), []),
        ({}, (x > 0.3) & (x < 0.42), []),
        ({}, (x > 0.7) | ((x > 0.4) & (z > 0.5)), []),
        ({}, x + z > 1, []),
        ({}, x > np.repeat([0.3, 0.5, 0.7], ROWS // 3), []),
    ],
)
def test_a_leak_is_told_from_a_rule_that_is_simply_true(columns, labels, leaks):
    model = Stagger()
    model.test_then_train(pl.DataFrame({"x": x, "z": z, **columns}), labels)
    assert leaking_columns(record_of(model)) == leaks


def test_a_rule_on_one_column_that_holds_for_the_last_era_is_no_leak():
    stream, model = classic(2100), Stagger()
    model.test_then_train(stream.frame, stream.labels)
    assert leaking_columns(record_of(model)) == []
