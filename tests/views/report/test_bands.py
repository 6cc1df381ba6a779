from sympy import false

from stagger_sym._logic.canonical import canonical
from stagger_sym._models.model import record_of
from stagger_sym._views.model_text import ModelText
from stagger_sym._views.report.bands import COLOURS, bands_of, rates_in
from stagger_sym.datasets import paper_concepts
from tests.views.samples import BLUE, GREEN, RED, above, change, text_with


def test_one_name_stands_for_one_rule_however_it_is_spelled():
    model = text_with(
        change("drift", 100, canonical(GREEN | BLUE), above(5)),
        change("drift", 200, above(5), ~RED),
        change("drift", 300, ~RED, false),
        change("recurrence", 400, false, above(5.5), recurs_from=100),
        change("drift", 500, above(5.5), RED),
    )
    bands = bands_of(model.eras)
    assert [band.name for band in bands] == ["rule 1", "rule 2", "rule 1", "no rule", "rule 3", "rule 4"]
    assert (bands[0].colour, str(bands[0].rule)) == (bands[2].colour, str(bands[2].rule))
    assert {band.colour for band in bands if band.rule.found} == set(COLOURS[:4])


def test_a_bands_rates_are_of_its_own_rows(drifting):
    model, rows = ModelText(record_of(drifting)), list(paper_concepts())
    for band in bands_of(model.eras):
        own = rows[band.era.start : band.era.stop]
        sides = [[y for x, y in own if band.rule.matches(x) == side] for side in (True, False)]
        assert rates_in(model, band) == [(sum(labels) / len(labels), len(labels), True) for labels in sides]
