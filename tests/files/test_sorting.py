import errno
import tempfile

import numpy as np
import polars as pl
import pytest

from stagger_sym import StaggerError
from stagger_sym._files import sorting
from stagger_sym._files.batch import Batch, joined


def batch(first_row, times, **attributes):
    about = pl.DataFrame({"row": range(first_row, first_row + len(times)), "time": times})
    return Batch(pl.DataFrame(attributes or None, height=len(times)), about)


@pytest.mark.parametrize("run_cells", [1, 10, 1000])
def test_ties_keep_their_order_and_a_row_with_no_time_follows_the_row_before(monkeypatch, run_cells):
    monkeypatch.setattr(sorting, "RUN_CELLS", run_cells)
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


@pytest.fixture
def on_disk(monkeypatch, tmp_path):
    """Shuffled batches that make many runs."""
    monkeypatch.setattr(sorting, "RUN_CELLS", 2000)
    monkeypatch.setattr(sorting, "CHUNKS_PER_RUN", 7)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    times = np.random.default_rng(0).integers(300, size=5000).astype(float)
    return times, [batch(row, times[row : row + 100], x=range(row, row + 100)) for row in range(0, 5000, 100)]


def test_many_runs_are_merged_as_one_sort_would_have_it(on_disk):
    times, batches = on_disk
    rows = joined(list(sorting.in_time_order(batches)))
    expected = np.argsort(times, kind="stable").tolist()
    assert rows.about["row"].to_list() == rows.attributes["x"].to_list() == expected
    assert rows.progress == 1


def test_no_file_holds_the_rows_under_a_name_that_a_killed_run_would_leave(on_disk, tmp_path):
    for _ in sorting.in_time_order(on_disk[1]):
        assert list(tmp_path.iterdir()) == []


def test_a_full_disk_is_a_clear_error(on_disk, tmp_path, monkeypatch):
    def no_space(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(sorting, "_written", no_space)
    with pytest.raises(
        StaggerError, match=rf"--sort cannot write its rows to .*{tmp_path.name} .No space left.*TMPDIR"
    ):
        list(sorting.in_time_order(on_disk[1]))
