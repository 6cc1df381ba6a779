import re
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from stagger_sym import Stagger
from stagger_sym._cli.outcome import correction
from stagger_sym._results.history import Journal
from tests.jobs.sales import FIRST_RULE, SECOND_RULE, sales


def noise_then_drift():
    """From row 700 the label is a parity, which looks like noise, and from row 1,000 a single bit."""
    bits = np.random.default_rng(0).random((1500, 12)) < 0.5
    a, b, c, d, e, f, g, h = bits.T[:8]
    rows = np.arange(len(bits))
    return pl.DataFrame(bits).with_columns(y=np.select([rows < 700, rows < 1000], [a & b | c & d, e ^ f ^ g], h))


@pytest.mark.parametrize(("flag", "prefix"), [("", ""), ("--by shop", "north: ")])
def test_a_drift_that_replaces_noise_is_printed_and_a_resume_repeats_nothing(start, flag, prefix):
    frame = noise_then_drift().with_columns(shop=pl.lit("north"))

    def printed(rows, flags):
        _, err = start(f"learn - --target y --json --save m.json {flags}").communicate(rows.write_csv())
        return re.findall(rf"(?m)^{prefix}(withdrawn )?(?:\w+ )??(?<!revised )(noise|drift) at row", err)

    assert printed(frame[:1050], flag) == [("", "noise")]
    assert printed(frame[1050:], "--resume m.json") == [("withdrawn ", "noise"), ("", "drift")]


def test_a_correction_says_only_what_differs():
    model, journal, frame = Stagger(), Journal(), sales().drop("day")
    model.test_then_train(frame.drop("sold"), frame["sold"])
    change = journal.report(replace(model.changes[0], onset=300, onset_range=(290, 310)), 320)
    assert str(change.after) == SECOND_RULE
    for differences in {"onset": 305}, {"onset": 200, "kind": "recurrence"}, {"after": change.before}:
        change = journal.revise(change, replace(change, **differences), 400)
    journal.withdraw(change, 500)
    assert [correction(event, journal) for event in journal.events[1:]] == [
        None,
        "revised drift at row 300; now recurrence; onset: row 200",
        f"revised drift at row 300; after: {FIRST_RULE}",
        "withdrawn drift at row 300",
    ]
