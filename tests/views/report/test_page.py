"""The report, driven in headless Chromium."""

import re
import shutil
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from playwright.sync_api import expect, sync_playwright
from sympy import true

from stagger_sym import Concept, MulticlassStagger, PaperStagger, Stagger, condition
from stagger_sym._evidence import Counts
from stagger_sym._logic.atoms import Atom
from stagger_sym._logic.wording import in_words
from stagger_sym._models.model import record_of
from stagger_sym._results.history import MAX_CHANGES
from stagger_sym._views.search_text import NO_WEIGHT
from tests.tickets import tickets
from tests.views.samples import (
    GREEN,
    LABEL,
    NAME,
    RED,
    TARGET,
    VALUE,
    above,
    awkward_stream,
    change,
    daily,
    learned,
    move,
    period,
    with_changes,
)

# At every fourth step: how many arrows there are, and those that pass through an ellipse.
ARROWS = """() => {
  const slider = document.getElementById("slider"), astray = [];
  let arrows = 0;
  for (let step = Number(slider.max); step >= 0; step -= 4) {
    slider.value = step;
    slider.dispatchEvent(new Event("input"));
    const ellipses = [...document.querySelectorAll("#picture [role=button] ellipse")];
    for (const path of document.querySelectorAll("#picture .edge[id^=n] path")) {
      const points = Array.from({length: 19}, (_, at) => path.getPointAtLength(path.getTotalLength() * (at + 1) / 20));
      arrows += 1;
      if (ellipses.some((ellipse) => points.some((point) => ellipse.isPointInFill(point)))) astray.push(step);
    }
  }
  return [arrows, astray];
}"""
MARKS = "#changes .marks > *"


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not program:
        pytest.skip("no Chromium is installed to open the report in")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def open_report(browser, tmp_path):
    """Fails the test if the page reports an error or asks for any other file."""
    page, problems = browser.new_page(offline=True, reduced_motion="reduce"), []
    page.set_default_timeout(120_000)  # only to end a hang: on a busy machine, Plotly is slow to load
    path = tmp_path / "report.html"
    page.on("pageerror", problems.append)
    page.on("console", lambda message: problems.append(message.text))
    page.on("request", lambda request: request.url == path.as_uri() or problems.append(request.url))

    def opened(model, width=1366):
        page.set_viewport_size({"width": width, "height": 768})
        model.save_report(path)
        page.goto(path.as_uri())
        return page

    yield opened
    page.close()
    assert not problems


def curves(page, chart):
    return {curve["name"]: curve for curve in page.evaluate("id => document.getElementById(id).data", chart)}


def sections(page):
    return page.locator("section").evaluate_all("sections => sections.map(section => section.id)")


def edges(page, selector):
    """The left and right of each, in pixels."""
    boxes = "all => all.map(each => each.getBoundingClientRect()).map(box => [box.left, box.right])"
    return page.locator(selector).evaluate_all(boxes)


def column(page, number):
    return page.locator(f"#characterizations td:nth-child({number})").all_inner_texts()


def check_words_and_charts(page, model):
    assert sections(page)[:3] == ["rule", "changes", "segments"]
    expect(page.locator("#headline")).to_have_text(f"the label is True when {model.concept}")
    expect(page.locator("#rule")).to_contain_text(f"It has held since row {model.changes[-1].onset}")
    accuracy = curves(page, "accuracy-chart")["this model"]["y"]
    assert accuracy[-1] == 1 > min(accuracy)
    [(left, right)] = edges(page, "#rate-chart .nsewdrag")
    marked = [1200 * (sum(ends) / 2 - left) / (right - left) for ends in edges(page, MARKS)]
    assert marked == pytest.approx([change.onset for change in model.changes], abs=2)
    expect(page.locator("#changes .bands b")).to_have_text(["rule 1", "rule 2", "rule 3"])
    first = model.changes[0]
    expect(page.locator("#change-1 .examples thead th")).to_have_text(["row", *(str(x.row) for x in first.examples)])
    expect(page.locator("#frontier .note").first).to_contain_text("as they stand after row 1,199")


def check_the_search_at_a_change(page, model):
    change = model.changes[0]
    page.locator("#change-1 a[data-step]").press("Enter")
    expect(page.locator("#step-title")).to_be_in_viewport()
    row = min(snapshot.row for snapshot in model.history.snapshots if snapshot.row > change.detected)
    expect(page.locator("#step-title")).to_have_text(f"After {row} rows")
    move = next(move for move in model.history.moves if move.kind == "retract" and move.expr == change.before.expr)
    expect(page.locator("#retractions")).to_contain_text(f"{change.before} was retracted at row {move.row}")
    expect(page.locator("#retractions")).to_contain_text(move.reason)
    expect(page.locator("#effects")).to_contain_text(f"was noticed at row {change.detected}: a new rule took over")
    for sponsor in move.sponsors:
        expect(page.locator("#retractions")).to_contain_text(in_words(sponsor.expr))
    stride = model.history.snapshots[0].row
    elections = [move for move in model.history.moves if move.nominees and row - stride <= move.row < row]
    assert bool(elections) == isinstance(model, PaperStagger)
    winners = [in_words(each.node.expr) for move in elections for each in move.nominees if each.node in move.sponsors]
    expect(page.locator("#elections .won")).to_have_text([re.compile(f"^{re.escape(words)} ") for words in winners])


def check_node_details(page):
    page.locator("#slider").press("End")
    page.locator("#picture .node", has_text="or size is small").first.press("Space")
    expect(page.locator("#node-words")).to_have_text("shape is circular or size is small")
    expect(page.locator("#node-status")).to_contain_text("retracted at row")
    assert sorted(page.locator("#node-sponsors li").all_inner_texts()) == ["shape is circular", "size is small"]
    ls, ln = page.evaluate("document.getElementById('node-chart').data.map(trace => trace.y.filter(Boolean))")
    counts = Counts(*(int(page.inner_text(f"#count-{cell}").replace(",", "")) for cell in range(4)))
    expect(page.locator("#node-rows")).to_have_text(f"Counted on rows {1200 - counts.total} to 1,199")
    assert (ls[-1], ln[-1]) == pytest.approx((counts.ls, counts.ln), rel=0.001)
    page.locator("#node-sponsors button", has_text="circular").click()
    expect(page.locator("#node-words")).to_have_text("shape is circular")
    expect(page.locator("#picture .node.chosen")).to_be_focused()
    page.keyboard.press("Escape")
    expect(page.locator("#picture .node.chosen")).to_have_count(0)


def check_slider(page):
    page.click("#play")
    expect(page.locator("#step-title")).not_to_have_text("After 1,200 rows")
    page.click("#play")
    expect(page.locator("#play")).to_have_text("Play")
    arrows, astray = page.evaluate(ARROWS)
    assert arrows > 10
    assert not astray


def check_sorting(page):
    for order in True, False:
        page.locator("#characterizations th", has_text="LS").click()
        weights = [float(text.replace(",", "")) for text in column(page, 3) if text != NO_WEIGHT]
        assert weights == sorted(weights, reverse=order) != sorted(weights, reverse=not order)
    page.get_by_role("button", name="characterization", exact=True).click()
    assert column(page, 1) == sorted(column(page, 1))


def test_a_reader_goes_through_the_page(open_report, drifting):
    page = open_report(drifting)
    check_words_and_charts(page, drifting)
    check_the_search_at_a_change(page, drifting)
    check_node_details(page)
    check_slider(page)
    check_sorting(page)


def test_users_text_stays_text(open_report):
    awkward = awkward_stream(PaperStagger)  # its page has elections too
    page = open_report(awkward)
    expect(page.locator("#headline")).to_contain_text(f"{TARGET} is {LABEL} when {NAME} is {VALUE}")
    expect(page.locator("#node-words")).to_have_text(str(awkward.concept))
    assert f"{NAME} is {VALUE}" in page.locator("#changes .bands span").last.get_attribute("title")
    page.evaluate(ARROWS)
    expect(page.locator("img, u")).to_have_count(0)


def test_a_risk_with_long_names_fits_a_phone_and_leads_with_the_rate(open_report):
    name, random = "a_very_long_column_name_" * 4, np.random.default_rng(0)
    frame = pl.DataFrame({name: random.choice(["x" * 70, "y"], 500)})
    late = random.random(500) < np.where(frame[name] == "y", 0.1, 0.6)
    page = open_report(learned(PaperStagger(), frame, late), width=390)
    assert sections(page)[:3] == ["changes", "segments", "rule"]
    expect(page.locator("#headline")).to_have_text(
        re.compile(r"True is \d+% where .*, and [\d.]+% elsewhere", re.DOTALL), use_inner_text=True
    )
    rates = {f"{late[side].mean():.0%}" for side in (frame[name] == "y", frame[name] != "y")}
    shown = page.locator("#segments tbody tr").first.locator("b").all_inner_texts()
    assert {f"{float(text[:-1]):.0f}%" for text in shown} == rates
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).not_to_have_css("background-color", "rgb(255, 255, 255)")
    expect(page.locator("#picture")).to_have_css("filter", re.compile("invert"))


def test_moves_of_a_rate_are_drawn_dated_and_printed(open_report):
    episodes = [move("noise", 300 + 40 * n, true, until=320 + 40 * n, evidence=9 - n) for n in range(6)]
    model = with_changes([move(moved=RED), move(moved=Atom("color", "=", VALUE)), *episodes])
    record_of(model).source.times.update(daily())
    page = open_report(model)
    expect(page.locator(MARKS)).to_have_text(["1\N{EN DASH}2"])
    expect(page.locator("#rate-chart .xtick text").first).to_have_text("2013-03-01")
    [(left, right)] = edges(page, "#rate-chart .nsewdrag")
    spans = [600 * (end - left) / (right - left) for ends in edges(page, "#changes .spans a") for end in ends]
    assert spans == pytest.approx(range(300, 540, 20), abs=1)
    average = curves(page, "rate-chart")["its average in each period"]["y"]
    assert 200 * average[0] + 400 * average[-1] == pytest.approx(model.history.timeline.total.positives, abs=0.01)
    assert [set(curve["y"]) for curve in curves(page, "slice-chart-1").values()] == [{1}, {0}]
    expect(page.locator("#change-1 .rates td b")).to_have_text(["15%", "23%", "15%", "17%"])
    expect(page.locator("#change-2 .rates tbody th").first).to_have_text(f"where color is {VALUE}")
    folded = page.locator("#change-8 .rates")
    assert not folded.evaluate("table => table.checkVisibility()")
    page.emulate_media(media="print")
    assert folded.evaluate("table => table.checkVisibility()")
    page.emulate_media(media="screen")
    page.locator("#changes .spans a").last.click()
    expect(folded).to_be_in_viewport()


def test_the_line_of_the_rate_has_the_periods_of_the_cards_and_slopes_over_a_gradual_change(open_report):
    periods = {"period_before": period(0, 200, (60, 200)), "period_after": period(400, 600, (90, 200))}
    page = open_report(with_changes([move(moved=true, pace="gradual", onset_range=(200, 400), effect=-0.1, **periods)]))
    drawn = curves(page, "rate-chart")
    assert drawn["its average in each period"]["x"] == [0, 200, 400, 600]
    assert drawn["what like rows would have had before the change"]["y"][:2] == pytest.approx([0.55, 0.55])
    [(left, right)] = edges(page, "#rate-chart .nsewdrag")
    [span] = edges(page, "#changes .slope")
    assert [600 * (end - left) / (right - left) for end in span] == pytest.approx([200, 400], abs=1)


def test_charts_stay_legible_on_a_phone_and_on_paper(open_report):
    model = with_changes([move("noise", 300, true, until=302)])
    # The first months have only a few rows each.
    record_of(model).source.times.update(
        {row: f"2013-{month:02}-01" for month, row in enumerate([0, 5, 9, 14, 400], 1)}
    )
    page = open_report(model, width=390)
    assert all(one[1] < other[0] for one, other in pairwise(edges(page, "#rate-chart .xtick text")))
    mark = page.locator("#changes .spans a").bounding_box()
    assert (mark["width"], mark["height"]) == (14, 24)
    page.locator("#changes [data-zoom=in]").click()
    shown = "document.getElementById('rate-chart').layout.xaxis.range"
    assert page.evaluate(shown) == [150, 450]
    assert page.evaluate(f"dispatchEvent(new Event('beforeprint')), {shown}") == [0, 600]
    assert page.evaluate(f"dispatchEvent(new Event('afterprint')), {shown}") == [150, 450]


def test_a_full_change_log_stays_small_and_legible(open_report, tmp_path):
    rules = [(RED & above(number % 9)) | GREEN for number in range(MAX_CHANGES + 6)]
    changes = [change("drift", number + 2, rules[number], rules[number + 1]) for number in range(MAX_CHANGES + 5)]
    page = open_report(with_changes(changes, rows=1100))
    assert (tmp_path / "report.html").stat().st_size < 10_000_000
    expect(page.locator("#changes h2")).to_contain_text("1,000 drifts, after 5 no longer held")
    expect(page.locator("#changes .summary")).to_contain_text("keeps moving")
    assert all(one[1] < other[0] for one, other in pairwise(edges(page, MARKS)))
    page.locator(MARKS).last.press("Enter")
    page.locator("#changes [data-zoom=in]").first.click(click_count=3)
    mark = page.locator("#changes .marks a").first
    mark.press("Enter")
    expect(page.locator(f"{mark.get_attribute('href')} .change")).to_be_in_viewport()


def test_a_model_that_has_learned_nothing_has_a_page(open_report, learner_class):
    expect(open_report(learner_class()).locator("#rule")).to_contain_text("No rows have been learned yet.")


def test_the_page_of_many_classes_shows_the_one_that_is_chosen_and_its_labels_stay_text(open_report):
    table, model = tickets(), MulticlassStagger()
    model.test_then_train(table.drop("team"), table["team"].replace({"sales": LABEL}))
    page = open_report(model, width=390)
    expect(page.locator("#changes .change h3")).to_contain_text("where topic is printer, desk fell from")
    shown = page.locator(".one-class:visible")
    page.locator("#rules a").last.click()
    expect(shown.locator(".headline")).to_contain_text("topic is billing")
    expect(shown.locator("svg")).to_be_visible()
    page.select_option("#chosen", label="ops")
    expect(shown.locator(".headline")).to_contain_text("network or printer")
    assert page.evaluate("document.documentElement.scrollWidth") == 390


@pytest.fixture(scope="module")
def long_rule():
    random = np.random.default_rng(0)
    frame = pl.DataFrame({f"attribute_{name}": random.choice(["x", "y"], 6000) for name in "abcdefghijk"})
    terms = (" and ".join(f"attribute_{name} = 'x'" for name in names) for names in ("abc", "def", "ghi", "gjk"))
    first, second, old, new = (Concept(condition(term), Counts()).matches(frame) for term in terms)
    model = Stagger()
    model.test_then_train(frame, first | second | np.where(np.arange(6000) < 3000, old, new))
    return model


def test_a_long_rule_opens_with_its_whole_ancestry_in_view_and_legible(open_report, long_rule):
    page = open_report(long_rule)
    record = record_of(long_rule)
    ancestry = record.lineage.ancestry(record.concept_node)
    data = page.evaluate("JSON.parse(document.getElementById('data').textContent)")
    ids = {words: id_ for id_, words in data["words"].items()}
    page.locator("#picture").scroll_into_view_if_needed()
    assert len(ancestry) > 12
    for node in ancestry:
        expect(page.locator(f"#{ids[in_words(node.expr)]}")).to_be_in_viewport(ratio=0.99)
    assert page.evaluate("12 * document.querySelector('#picture text').getScreenCTM().a") >= 10
    expect(page.locator("#effects")).to_contain_text("Change 1")
    expect(page.locator("#picture .node", has_text="new since change 1")).to_contain_text(["attribute_j"])
    listed = page.locator("#characterizations td.words").all_inner_texts()
    assert {str(item) for item in record.snapshot.characterizations if item.is_live} <= set(listed)
    expect(page.locator("#rule .terms tbody tr")).to_have_count(3)


def test_on_a_phone_a_node_and_its_facts_stay_in_view_as_the_slider_moves(open_report, long_rule):
    page = open_report(long_rule, width=390)
    page.locator(".track button").click()
    page.locator("#retractions button.retracted").last.click()
    expect(page.locator("#picture .node.chosen")).to_be_in_viewport()
    expect(page.locator("#node-status")).to_be_in_viewport()
    expect(page.locator("#node-status")).to_contain_text("retracted")
    page.locator("#picture .node", has_text="new since").press("Enter")
    words = page.inner_text("#node-words")
    page.locator("#slider").press("Home")
    expect(page.locator("#node-words")).to_have_text(words)
    expect(page.locator("#node-status")).to_have_text("It has not been proposed yet.")
    page.locator("#slider").press("End")
    page.click("#close")
    expect(page.locator("#node-arithmetic")).to_contain_text("so each has a half added")
    page.click("#fit")
    assert page.evaluate("(frame => frame.scrollWidth <= frame.clientWidth)(document.getElementById('picture'))")
    page.locator("#characterizations th button", has_text="proposed").click()
    expect(page.locator("#characterizations td.words").first).to_be_in_viewport()
