import polars as pl

from stagger_sym._files import sorting
from stagger_sym._files.batch import Batch, joined


def batch(first_row, times, **attributes):
    about = pl.DataFrame({"row": range(first_row, first_row + len(times)), "time": times})
    return Batch(pl.DataFrame(attributes or None, height=len(times)), about)


def test_ties_keep_their_order_and_a_row_with_no_time_follows_the_row_before(monkeypatch):
    monkeypatch.setattr(sorting, "batch_rows", lambda _columns: 2)
    batches = [
        batch(0, pl.Series([None], dtype=pl.Datetime)),
        batch(1, [5.0, 2.0, 5.0], row=pl.Series(["a", "b", "a"], dtype=pl.Enum(["a", "b"]))),
        batch(4, [None, 2.0, 1.5], row=pl.Series(["c", "a", None], dtype=pl.Enum(["a", "c"])), **{"^x$": [4, 5, 6]}),
    ]
    rows = joined(list(sorting.in_time_order(batches)))
    assert rows.about["row"].to_list() == [0, 6, 2, 5, 1, 3, 4]
    assert rows.about["time"].to_list() == [None, 1.5, 2, 2, 5, 5, None]
    assert rows.attributes.to_dict(as_series=False) == {
        "row": [None, None, "b", "a", "a", "a", "c"],
        "^x$": [None, 6, None, 5, None, None, 4],
    }
