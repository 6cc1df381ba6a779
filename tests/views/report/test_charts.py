from sympy import false

from stagger_sym._logic.canonical import canonical
from stagger_sym._views.report.charts import COLOURS, rules_of
from tests.views.samples import BLUE, GREEN, RED, above, change, text_with


def test_a_recurring_concept_keeps_its_colour_however_it_is_spelled():
    model = text_with(
        change("drift", 100, canonical(GREEN | BLUE), above(5)),
        change("drift", 200, above(5), ~RED),
        change("drift", 300, ~RED, false),
        change("recurrence", 400, false, above(5.5), recurs_from=100),
        change("drift", 500, above(5.5), RED),
    )
    rules = rules_of(model.eras)
    bands = [rules[era.identity] for era in model.eras]
    assert [rule.name for rule in bands] == ["rule 1", "rule 2", "rule 1", "no rule", "rule 2", "rule 3"]
    assert [rule.colour for rule in rules.values() if rule.concept.found] == list(COLOURS[:3])
