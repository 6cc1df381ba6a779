from dataclasses import replace

from stagger_sym import Concept
from stagger_sym._evidence import Counts
from stagger_sym._logic.canonical import canonical
from stagger_sym._models.model import record_of
from stagger_sym._views.by_key import overview, shared_rules
from tests.views.samples import BLUE, GREEN, RED, change, printed, with_changes


def test_keys_share_a_rule_by_meaning():
    record = record_of(with_changes([]))
    rules = {"a": RED, "b": GREEN | BLUE, "c": ~RED}
    records = {key: replace(record, concept=Concept(canonical(rule), Counts())) for key, rule in rules.items()}
    assert [keys for _, keys in shared_rules(records)] == [["b", "c"], ["a"]]


def test_a_key_shows_its_latest_change_of_rule_before_any_noise():
    noise = change("noise", 300, RED, RED, noise="random")
    changes = {"a": [noise], "b": [change("drift", 200, GREEN, RED), noise], "c": []}
    records = {key: record_of(with_changes(each)) for key, each in changes.items()}
    text = printed(overview(records, "shop", records["a"].timeline.total))
    lines = [line.strip() for line in text.partition("Changes: in 2 of 3 keys")[2].strip().splitlines()]
    assert lines[:2] == [
        "b: drift at row 200: color is green  →  color is red  (and 1 other change)",
        "a: random noise at row 300: the rule stays: color is red",
    ]


def test_a_key_whose_label_is_a_risk_gets_its_rates():
    record = replace(record_of(with_changes([])), concept=Concept(RED, Counts(41, 34, 59, 166), range(300, 600)))
    text = printed(overview({"a": record}, "shop", record.timeline.total))
    assert "likelier where color is red" in text
    assert "a: the share of True is 41% there, and 17% elsewhere, in rows 300 to 599" in text
