import numpy as np
import pytest

from stagger_sym._data.window import WINDOW_ROWS, Window


@pytest.mark.parametrize("rows", [0, 5, WINDOW_ROWS, WINDOW_ROWS + 1, 2 * WINDOW_ROWS + 100])
def test_a_range_gives_the_rows_still_held_oldest_first(rows):
    window = Window()
    window.reserve(rows, 1)
    for row in range(rows):
        window.append(np.array([row]), row % 3 == 0, 0.5)
    for start, stop in (0, None), (-9, None), (rows - 150, rows - 2), (rows, None), (0, 3), (2, rows + 9):
        values, positive = window.between(start, stop)
        expected = [row for row in range(rows)[-WINDOW_ROWS:] if start <= row < (rows if stop is None else stop)]
        assert (values[:, 0].tolist(), positive.tolist()) == (expected, [row % 3 == 0 for row in expected])


def test_a_late_attribute_was_missing_in_earlier_rows():
    window = Window()
    window.reserve(2, 1)
    window.append(np.array([1.0]), True, 0.5)
    window.reserve(2, 2)
    assert np.isnan(window.column(1)).tolist() == [True]
