from dataclasses import replace

from stagger_sym import condition
from stagger_sym._evidence import Counts
from stagger_sym._models.model import record_of
from stagger_sym._results.source import Source
from stagger_sym._views.change_list import ChangeList
from stagger_sym._views.changes import change_json, correction
from stagger_sym._views.model_text import ModelText
from tests.views.samples import BLUE, GREEN, RED, above, change, move, text_with


def test_a_rule_refined_since_its_drift_says_so():
    model = text_with(change("drift", 100, BLUE, GREEN), change("drift", 200, GREEN, RED | above(9)))
    assert "with refinements" in model.duration()[0]
    assert [text.refined for text in ChangeList(model).all] == ["", "refined to color is red"]


def test_a_change_is_told_by_meaning_with_its_evidence():
    [text] = ChangeList(text_with(change("drift", 200, GREEN & above(3), RED & above(5)))).all
    assert text.edits == {"moved": ["price > 3 → 5"], "added": ["color is red"], "dropped": ["color is green"]}
    assert text.dating == "Began between rows 198 and 203, and was noticed at row 209."
    assert text.effect == "Of 100 rows since, 35 (35%) are judged differently."
    assert "wrong on 5% of 100 rows before this and on 40% of 100 rows after; the new rule, on 10%" in text.evidence
    assert "about 20 to 1" in text.evidence


def test_a_threshold_of_the_users_own_moves_as_they_wrote_it():
    [text] = ChangeList(text_with(change("drift", 200, condition("price >= 3"), above(5)))).all
    assert text.edits == {"moved": ["price >= 3 → > 5"]}


def test_a_new_rule_with_no_fewer_errors_is_told_by_precision_and_recall():
    drift = replace(change("drift", 200, GREEN, RED), old_rule_since=Counts(40, 10, 0, 50))
    [text] = ChangeList(text_with(drift)).all
    assert "precision went from 100% to 90% and recall from 80% to 90%" in text.evidence


def test_missing_values_go_unmentioned_where_there_were_none():
    [text] = ChangeList(text_with(change("drift", 200, RED, RED & ~above(5)))).all
    assert text.edits == {"added": ["price <= 5"]}


def test_noise_is_told_by_its_two_error_rates():
    [text] = ChangeList(text_with(change("noise", 200, RED, RED, noise="random"))).all
    assert text.title == "random noise at row 200"
    assert "said True, it was wrong on 0% of 45 rows before this and on 40% of 50 rows after" in text.evidence
    assert "said False, it was wrong on 9.1% of 55 rows before this and on 40% of 50 rows after" in text.evidence


def test_hundreds_of_changes_fold_into_a_few_sentences():
    changes = [change("drift", 2 * n + 2, RED & above(n % 7), RED & above((n + 1) % 7)) for n in range(250)]
    listing = ChangeList(text_with(*changes))
    assert (listing.tally(), len(listing.shown)) == ("250 drifts", 3)
    assert len(listing.summary()) <= 5
    assert listing.summary()[1] == (
        "The threshold in “price > …” keeps moving: in 250 of the 250 changes of rule, between 0 and 6."
    )


def test_folding_changes_of_rule_leaves_every_change_of_rate():
    replacements = [change("drift", 300 + n, RED & above(n), RED & above(n + 1)) for n in range(10)]
    listing = ChangeList(text_with(move(), *replacements))
    assert [text.change.onset for text in listing.shown] == [200, 307, 308, 309]
    assert listing.summary()[0] == "The rule was replaced in 10 of the lasting changes."
    assert "typically lasts" not in " ".join(listing.summary())


def test_examples_give_their_values_and_what_each_rule_says():
    drift, noise = ChangeList(
        text_with(change("drift", 200, GREEN, RED & above(3)), change("noise", 300, RED, RED))
    ).all
    _, rows, values, labels = drift.examples()
    assert (rows, values) == ([201], [("color", ["red"]), ("price", ["4.5"])])
    assert labels == [("old rule says", ["False"]), ("new rule says", ["True"]), ("it was", ["True"])]
    assert noise.examples().labels == [("rule says", ["True"]), ("it was", ["True"])]


def test_the_json_has_times_only_if_the_rows_had():
    drift = replace(change("drift", 200, GREEN, RED), id=7)
    plain = {
        "id": 7,
        "kind": "drift",
        "noise": None,
        "onset": 200,
        "onset_range": (198, 203),
        "until": None,
        "pace": "abrupt",
        "where": "either (color is green) or (color is red), but not both",
        **dict.fromkeys(["rate_before", "rate_after", "rise", "share", "period_before", "period_after", "effect"]),
        "detected": 209,
        "evidence": 3.0,
        "before": "color is green",
        "after": "color is red",
    }
    assert change_json(drift, Source()) == plain
    dated = change_json(drift, Source(times={200: "2024-03-01", 209: "2024-03-02"}))
    assert dated == plain | {"onset_time": "2024-03-01", "detected_time": "2024-03-02", "until_time": None}


def test_the_json_of_a_move_has_its_rows_and_rates():
    found = change_json(move(until=400), Source(times={0: "2024-03-01", 400: "2024-03-09"}))
    assert [found[key] for key in ("where", "rate_before", "rate_after")] == ["color is green", 0.15, 0.23]
    assert found["period_after"] == {"start": 200, "stop": 400, "matched": 100, "rate_elsewhere": 0.17, "exact": True}
    assert (found["until"], found["until_time"]) == (400, "2024-03-09")


def test_noise_that_ended_says_when():
    [text] = ChangeList(text_with(replace(change("noise", 200, RED, RED, noise="random"), until=260))).all
    assert text.title == "random noise at row 200, until row 260"


def test_noise_with_no_known_end_runs_to_the_next_change():
    model = text_with(change("noise", 200, RED, RED, noise="random"), change("drift", 300, RED, GREEN))
    noise, _ = ChangeList(model).all
    assert model.end_of(noise.change) == 300
    assert noise.dating.endswith("No end to it was found before the change at row 300.")


def test_a_changes_figures_stop_where_its_era_does(drifting):
    for era, each in zip(ModelText(record_of(drifting)).eras[1:], drifting.changes, strict=True):
        assert 0 < each.after.counts.total == each.old_rule_since.total <= era.rows


def test_a_correction_says_only_what_differs():
    model = text_with(replace(change("drift", 300, GREEN, RED), onset_range=(290, 310)))
    journal, [told] = model.record.journal, model.record.changes
    for differences in {"onset": 305}, {"onset": 200, "kind": "recurrence"}, {"after": told.before}:
        told = journal.revise(told, replace(told, **differences), 400)
    journal.withdraw(told, 500)
    assert [correction(model, event) for event in journal.events[1:]] == [
        None,
        "revised drift at row 300; now recurrence; onset: row 200",
        "revised drift at row 300; after: color is green",
        "withdrawn drift at row 300",
    ]
