import re

import numpy as np
import polars as pl
import pytest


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
