from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from sympy import true

from stagger_sym import PaperStagger, Stagger
from stagger_sym._data.matching import matches
from stagger_sym._evidence import tally
from stagger_sym._models.model import record_of
from stagger_sym._views import terminal
from stagger_sym._views.change_list import ChangeList
from stagger_sym._views.like_rows import like_groups
from stagger_sym._views.model_text import ModelText
from stagger_sym._views.notebook import model_html
from stagger_sym._views.rates import Rate, RatePair, RateText
from stagger_sym._views.report.page import report_page
from tests import risks
from tests.views.samples import BLUE, daily, learned, move, period, printed, text_with

SLICE = "from 15% to 23% where color is green, and from 15% to 17% elsewhere."


def dated(*changes):
    model = text_with(*changes)
    model.record.source.target, model.record.source.times = "late", daily()
    return ModelText(model.record)


@pytest.mark.parametrize(
    ("change", "sentence"),
    [
        (move(onset_range=(200, 203)), f"From 21 March 2013, late went {SLICE}"),
        (
            move(moved=true, until=400),
            "From about 21 March 2013, late went from 15% to 23% overall. It was undone from 10 April 2013.",
        ),
        (
            move("recurrence", recurs_from=50),
            f"From about 21 March 2013, late went {SLICE} That was a return to how things stood from 6 March 2013.",
        ),
        (
            move(moved=true, effect=-0.061),
            "From about 21 March 2013, late fell by an estimated 6.1 points among like rows. "
            "The mix of rows moved too, so in all it went from 15% to 23%.",
        ),
        (
            move(pace="gradual", onset_range=(200, 350)),
            f"Between 21 March and 5 April 2013, late gradually went {SLICE}",
        ),
        (
            move(moved=true, pace="continual"),
            "Since about 21 March 2013, late has kept moving overall. In its largest move it went from 15% to 23%.",
        ),
        (
            move("noise", moved=true, until=210),
            "On 21 March 2013 (rows 200 to 209), late was 23%, against 15% before; it passed.",
        ),
        (
            move("noise"),
            "Since about 21 March 2013, late has been 23% where color is green, against 15% before "
            "(elsewhere 17%, against 15%); it has not passed yet.",
        ),
        (move(period_before=None), "From about 21 March 2013, late changed where color is green."),
        (
            move(period_before=period(0, 200, (0, 0), (5, 200))),
            "From about 21 March 2013, late changed where color is green.",
        ),
    ],
)
def test_each_kind_of_move_has_its_sentence(change, sentence):
    assert RateText(dated(), change).sentence == sentence


def test_the_end_of_a_change_is_as_uncertain_as_the_return_that_ended_it():
    model = dated(move(until=400), move("recurrence", 400, recurs_from=0))
    first, second = ChangeList(model).shown
    assert first.sentence.endswith("It was undone from about 10 April 2013.")
    assert second.sentence.endswith("how things stood at the start.")
    assert model.duration() == ["The last lasting change dates from about 10 April 2013."]


def test_without_a_target_or_times_it_names_the_label_and_the_rows():
    text = RateText(text_with(), move())
    assert text.sentence == f"From about row 200, the share of True went {SLICE}"
    assert text.compared == "rows 0 to 199 against rows 200 to 399"


@pytest.mark.parametrize(
    ("before", "after", "words"),
    [
        ((151, 1000, True), (153, 1000, True), "went from 15.1% to 15.3%"),
        ((4, 10_000, True), (120, 10_000, True), "went from 0.040% to 1.2%"),
        ((900, 1000, True), (9996, 10_000, True), "went from 90% to 99.96%"),
        ((0, 100, True), (100, 100, True), "went from 0% to 100%"),
        ((150, 1000, False), (230, 1000, True), "went from about 15% to 23%"),
        ((150, 1000, False), (230, 1000, False), "went from about 15% to 23%"),
        ((150, 1000, True), (230, 1000, False), "went from 15% to about 23%"),
        ((15, 100, True), (3, 7, True), "went from 15% to 3 of 7 rows"),
        ((15, 100, True), (30, 200, True), "stayed at 15%"),
        ((1501, 10_000, False), (1503, 10_000, True), "stayed at about 15%"),
    ],
)
def test_rates_have_the_digits_that_tell_them_apart(before, after, words):
    assert RatePair("", Rate(*before), Rate(*after)).movement == words


def a_year():
    lasting = [move(onset=200 + 10 * n) for n in range(11)] + [move(moved=BLUE)]
    episodes = [move("noise", 300 + 10 * n, true, until=310 + 10 * n, evidence=n % 7) for n in range(25)]
    return dated(*lasting, *episodes)


def test_the_summary_tells_the_largest_changes_and_the_latest_and_counts_the_rest():
    moves = [
        move(onset=200 * at, period_after=period(200 * at, 200 * at + 200, (15 + rise, 100), (17, 100)))
        for at, rise in enumerate([2, 30, 4, 20, 50, 6, 10, 1], start=1)
    ]
    model = text_with(*moves)
    text, changes = printed(terminal.summary(model.record)), ChangeList(model)
    assert [round(100 * each.change.rise) for each in changes.shown] == [30, 20, 50, 10, 1]
    assert [each.sentence in text for each in changes.all] == [each in changes.shown for each in changes.all]
    assert "And 3 smaller changes, worth at most 3 points of the overall rate." in text
    assert all(each.sentence in printed(terminal.inspection(model.record)) for each in changes.all)


def test_the_summary_tells_the_strongest_episodes_and_counts_the_rest():
    text = printed(terminal.summary(a_year().record))
    assert "Changes: 12 lasting changes and 25 episodes" in text
    assert "1 to 20 March 2013 (rows 0 to 199) against 21 March to 9 April 2013 (rows 200 to 399)" in text
    assert "The 5 strongest of 25 episodes" in text
    assert text.count("it passed") == 5


def test_a_change_that_later_rows_left_in_doubt_says_so():
    assert RateText(text_with(), move(evidence=1.0)).sentence.endswith("It may be no more than a long swing.")


def test_a_change_that_the_mix_of_rows_hides_is_shown_in_groups_that_a_reader_can_count():
    rows = risks.risk_table(lambda row, frame: -0.55 * (row >= risks.ONSET), inputs_move_at=risks.ONSET)
    record = record_of(learned(Stagger(), *rows.rows(0)))
    (change,) = record.changes
    groups = like_groups(record, change)
    assert {str(group.where) for group in groups} == {"plan='monthly'", "plan='yearly'"}
    for where, before, after in groups:
        inside = matches(where, rows.frame, ())
        assert before == tally(inside[: change.onset], rows.labels[: change.onset])
        assert after == tally(inside[change.onset :], rows.labels[change.onset :])
    text = printed(terminal.summary(record))
    assert "For example, where plan is" in text
    assert "Like rows are those with much the same values in the other columns." in text


def test_groups_of_a_number_are_worded_with_both_their_ends():
    random = np.random.default_rng(0)
    is_late = np.arange(4000) >= 2000
    frame = pl.DataFrame({"price": (random.normal(0, 1, 4000) + is_late).round(1)})
    labels = random.random(4000) < 1 / (1 + np.exp(1.5 * is_late - 1.5 * frame["price"].to_numpy()))
    record = record_of(learned(Stagger(), frame, labels))
    (change,) = record.changes
    groups = like_groups(record, change)
    assert len(groups) == 4
    for where, _, after in groups:
        assert after == tally(matches(where, frame, ())[change.onset :], labels[change.onset :])


@pytest.mark.parametrize(("name", "is_told"), [("inputs move", True), ("steady", False), ("step", False)])
def test_a_move_of_the_plain_rate_that_no_change_accounts_for_is_told_as_such(name, is_told):
    record = record_of(risks.learned(name)[0])
    moves, labels = ChangeList(ModelText(record)).plain_moves, risks.table(name).labels
    assert len(moves) == is_told == ("That is not counted as a change" in printed(terminal.summary(record)))
    for onset, (earliest, latest), before, after in moves:
        assert earliest <= risks.ONSET <= latest
        assert (before, after) == pytest.approx((labels[:onset].mean(), labels[onset:].mean()))


def test_days_as_high_as_an_episode_are_counted():
    day = np.arange(600) // 50
    frame = pl.DataFrame({"color": ["red"] * 600, "at": np.datetime64("2013-03-01") + day})
    model = PaperStagger()
    model.test_then_train(frame, np.arange(600) % 10 < np.where(np.isin(day, [2, 5, 9]), 7, 1), time="at")
    storm = move("noise", 250, true, until=300, period_after=period(250, 300, (29, 50)))
    record = replace(record_of(model), journal=replace(record_of(model).journal, changes=[storm]))
    assert ChangeList(ModelText(record)).high_days().startswith("On 2 other days the share of True was over 60% too")


@pytest.mark.parametrize(
    ("rows", "every", "days", "said"),
    [
        (60, 3, 60, "with 60 rows there are too few"),
        (900, 200, 900, "too few rows are True to tell: 5 of 900"),
        (900, 3, 3, "with 3 different times there are too few"),
        (900, 3, 900, "No change was found in 900 rows."),
    ],
)
def test_finding_no_change_says_where_there_is_too_little_to_go_by(rows, every, days, said):
    row = np.arange(rows)
    model = Stagger()
    times = np.datetime64("2013-03-01") + row * days // rows
    model.test_then_train(pl.DataFrame({"color": ["red"] * rows}), row % every == 0, time=times)
    assert said in ChangeList(ModelText(record_of(model))).absence()


def test_inspection_gives_every_episode_and_the_counts():
    text = printed(terminal.inspection(a_year().record))
    assert text.count("it passed") == 25
    assert "where color is green: 15 of 100 rows, then 23 of 100 rows; elsewhere: 15 of 100 rows, then 17" in text


def test_no_view_offers_the_rules_as_what_changed():
    record = a_year().record
    changes = report_page(record).partition('<section id="changes">')[2].partition("</section>")[0]
    for text in printed(terminal.inspection(record)), model_html(record), changes:
        assert SLICE in text
        for words in "price > 7.25", "price &gt; 7.25", "It replaced", "judged differently", "The old rule":
            assert words not in text


def test_no_change_and_no_lasting_change_are_said():
    assert "No change was found in 600 rows." in printed(terminal.summary(dated().record))
    assert "No lasting change was found" in printed(terminal.summary(dated(move("noise", until=210)).record))


def test_a_revised_move_is_told_again_unless_only_its_rules_differ():
    record = text_with(move()).record
    [change] = record.changes
    event = replace(record.events[-1], number=1, kind="revised")
    assert terminal.event_line(record, record.events[-1]).plain == f"drift at row 200: the share of True went {SLICE}"
    assert terminal.event_line(record, replace(event, change=replace(change, after=change.before))) is None
    passed = replace(event, change=replace(change, kind="noise", until=230))
    assert terminal.event_line(record, passed).plain.startswith(
        "revised drift at row 200; now noise; in rows 200 to 229, the share of True was 23% where color is green"
    )
