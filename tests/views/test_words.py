"""The sentences that the terminal, the notebook and the report share."""

from dataclasses import replace

import pytest
from sympy import false

from stagger_sym import Concept
from stagger_sym._evidence import Counts
from stagger_sym._logic.atoms import Atom
from stagger_sym._logic.canonical import canonical
from stagger_sym._views.folding import ChangeLog
from stagger_sym._views.narrator import Narrator
from stagger_sym._views.report.rules import COLOURS, rules_of
from tests.views.samples import change, with_changes

RED, GREEN, BLUE = (Atom("color", "=", name) for name in ("red", "green", "blue"))


def above(value):
    return Atom("price", ">", value)


def narrator_of(*changes):
    return Narrator(with_changes(changes)._learner)


def test_since_when_and_what_it_replaced():
    narrator = narrator_of(change("drift", 200, GREEN, RED))
    assert narrator.headline == "the label is True when color is red"
    assert narrator.tenure() == [
        "It has held since row 200, for 400 rows.",
        "It replaced the rule that the label is True when color is green.",
    ]


def test_the_rule_is_set_beside_a_constant_guess_and_a_rare_label_gets_its_lift():
    narrator = narrator_of()
    narrator.concept = Concept(RED, Counts(6, 4, 14, 76))
    accuracy, precision, lift = narrator.quality()
    assert accuracy.endswith("right on 82% of 100 recent rows; always saying False would be right on 90%.")
    assert "right 30% of the time (precision), and it finds 60%" in precision
    assert "3.0 times as likely" in lift


def test_a_rule_refined_since_its_drift_says_so():
    narrator = narrator_of(change("drift", 100, BLUE, GREEN), change("drift", 200, GREEN, RED | above(9)))
    assert "with refinements" in narrator.tenure()[0]
    assert [account.refined for account in ChangeLog(narrator).accounts] == ["", "refined to color is red"]


def test_noise_does_not_end_a_rule():
    narrator = narrator_of(change("noise", 200, RED, RED, noise="random"))
    assert narrator.tenure()[0].startswith("No drift has been found since the start.")


@pytest.mark.parametrize(
    ("time", "words"),
    [
        ("2024-03-01T00:00:00", "2024-03-01"),
        ("2024-03-01T09:30:00", "2024-03-01 09:30"),
        ("2024-03-01T09:00:15.250000", "2024-03-01 09:00:15"),
        ("2024-03-01T09:30:00+02:00", "2024-03-01 09:30+02:00"),
        ("1709251200.5", "1709251200.5"),
    ],
)
def test_dates_are_used_and_an_inexact_one_says_so(time, words):
    narrator = narrator_of()
    narrator.source.times[200] = time
    assert [narrator.when(200), narrator.when(210)] == [f"{words} (row 200)", f"about {words} (row 210)"]


def test_a_rule_for_the_negatives_reads_as_unless():
    narrator = narrator_of()
    narrator.concept = Concept(~(GREEN | BLUE | (RED & above(3))), Counts())
    assert narrator.outline() == ("the label is True unless", ["color is blue or green", "color is red and price > 3"])


def test_a_change_is_told_by_meaning_with_its_evidence():
    [account] = ChangeLog(narrator_of(change("drift", 200, GREEN & above(3), RED & above(5)))).accounts
    assert account.edits == {"moved": ["price > 3 → 5"], "added": ["color is red"], "dropped": ["color is green"]}
    assert account.dating == "Began between rows 198 and 203, and was noticed at row 209."
    assert account.effect == "Of 100 rows since, 35 (35%) are now judged differently."
    assert "wrong on 5% of rows before this and on 40% of rows after; the new rule, on 10%" in account.evidence
    assert "about 20 to 1" in account.evidence


def test_a_new_rule_with_no_fewer_errors_is_told_by_precision_and_recall():
    drift = replace(change("drift", 200, GREEN, RED), old_rule_since=Counts(40, 10, 0, 50))
    [account] = ChangeLog(narrator_of(drift)).accounts
    assert "precision went from 100% to 90% and recall from 80% to 90%" in account.evidence


def test_missing_values_go_unmentioned_where_there_were_none():
    [account] = ChangeLog(narrator_of(change("drift", 200, RED, RED & ~above(5)))).accounts
    assert account.edits == {"added": ["price <= 5"]}


def test_noise_is_told_by_its_two_error_rates():
    [account] = ChangeLog(narrator_of(change("noise", 200, RED, RED, noise="random"))).accounts
    assert account.title == "random noise at row 200"
    assert "said True, it was wrong on 0% of rows before this and on 40% of rows after" in account.evidence
    assert "said False, it was wrong on 9.1% of rows before this and on 40% of rows after" in account.evidence


def test_hundreds_of_changes_fold_into_a_few_sentences():
    changes = [change("drift", 2 * n + 2, RED & above(n % 7), RED & above((n + 1) % 7)) for n in range(250)]
    log = ChangeLog(narrator_of(*changes))
    assert (log.tally(), len(log.told)) == ("250 drifts", 3)
    assert len(log.summary()) <= 5
    assert log.summary()[1] == (
        "The threshold in “price > …” keeps moving: in 250 of the 250 changes of rule, between 0 and 6."
    )


def test_a_recurring_concept_keeps_its_colour_however_it_is_spelled():
    narrator = narrator_of(
        change("drift", 100, canonical(GREEN | BLUE), above(5)),
        change("drift", 200, above(5), ~RED),
        change("drift", 300, ~RED, false),
        change("recurrence", 400, false, above(5.5), recurs_from=100),
        change("drift", 500, above(5.5), RED),
    )
    rules = rules_of(narrator.eras)
    bands = [rules[era.identity] for era in narrator.eras]
    assert [rule.name for rule in bands] == ["rule 1", "rule 2", "rule 1", "no rule", "rule 2", "rule 3"]
    assert [rule.colour for rule in rules.values() if rule.concept.found] == list(COLOURS[:3])
