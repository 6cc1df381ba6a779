import re

import pytest

from stagger_sym import Characterization, Concept
from stagger_sym._evidence import Counts
from stagger_sym._models.model import record_of
from stagger_sym._views.model_text import ModelText
from stagger_sym._views.search_text import NO_WEIGHT, SearchText
from stagger_sym.datasets import paper_concepts
from tests.views.samples import RED, text_with


def test_counts_are_those_of_the_rows_that_they_name(drifting):
    record, rows = record_of(drifting), list(paper_concepts())
    search = SearchText(ModelText(record))
    for snapshot in record.journal.snapshots[len(record.journal.snapshots) // 2], record.snapshot:
        for item in snapshot.characterizations:
            ends = [int(row) for row in re.findall(r"\d+", search.rows(item, snapshot.row).replace(",", ""))]
            named = rows[ends[0] : ends[-1] + 1] if ends else []
            cells = [(Concept(item.expr, Counts()).matches(x), y) for x, y in named]
            assert search.counts(item) == tuple(cells.count((hit, y)) for y in (True, False) for hit in (True, False))


@pytest.mark.parametrize(
    ("counts", "words"),
    [(Counts(1, 11, 1, 21), "no match · LN 0.96"), (Counts(11, 1, 21, 1), "LS 0.96 · no miss")],
)
def test_a_side_that_never_occurs_has_no_weight(counts, words):
    search, item = SearchText(text_with()), Characterization(RED, 0, "established", counts)
    assert search.weights_in_words(item) == words
    assert search.weight_cells(item).count(NO_WEIGHT) == 1


def test_a_move_that_followed_no_error_names_none():
    assert SearchText(text_with()).cause(7, None) == "At row 7, a search"
