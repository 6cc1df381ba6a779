import gc

from stagger_sym import Stagger, datasets
from stagger_sym._data.kept import KeptRows
from tests.risks import table


def test_learning_leaves_no_rows_for_the_collector_of_cycles():
    """It runs seldom, and does not know how large their arrays are."""
    stream = datasets.classic(rows_per_concept=500)
    tables = (stream.frame, stream.labels), table("rise").rows(0)
    models = [Stagger() for _ in tables]
    gc.collect()
    gc.set_debug(gc.DEBUG_SAVEALL)
    try:
        for model, rows in zip(models, tables, strict=True):
            model.test_then_train(*rows)
            assert model.changes
        gc.collect()
        left = sum(isinstance(one, KeptRows) for one in gc.garbage)
    finally:
        gc.set_debug(0)
        gc.garbage.clear()
    assert left == 0
