"""The report, driven in headless Chromium."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from sympy import true

from stagger_sym._evidence import Counts
from stagger_sym._logic.atoms import Atom
from stagger_sym._results.history import MAX_CHANGES
from tests.views.samples import GREEN, LABEL, NAME, RED, TARGET, VALUE, above, change, move, with_changes

# Where each ellipse is on the screen and how it is filled, at every step of the slider.
EVERY_STEP = """() => {
  const slider = document.getElementById("slider");
  return Array.from({length: Number(slider.max) + 1}, (_, step) => {
    slider.value = step;
    slider.dispatchEvent(new Event("input"));
    const frame = document.getElementById("picture").getBoundingClientRect();
    return [...document.querySelectorAll("#picture ellipse")].map((ellipse) => {
      const box = ellipse.getBoundingClientRect(), id = ellipse.closest(".node").id;
      const look = ellipse.getAttribute("fill");
      return {id, look, x: box.x + box.width / 2 - frame.x, y: box.y + box.height / 2 - frame.y};
    });
  });
}"""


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
    page, problems = browser.new_page(viewport={"width": 1366, "height": 768}, offline=True), []
    page.set_default_timeout(120_000)  # only to end a hang: on a busy machine, Plotly is slow to load
    path = tmp_path / "report.html"
    page.on("pageerror", problems.append)
    page.on("console", lambda message: problems.append(message.text))
    page.on("request", lambda request: request.url == path.as_uri() or problems.append(request.url))

    def opened(model):
        model.save_report(path)
        page.goto(path.as_uri())
        return page

    yield opened
    page.close()
    assert not problems


def traces(page):
    return {trace.get("name"): trace for trace in page.evaluate("document.getElementById('timeline-chart').data")}


def column(page, number):
    return page.locator(f"#characterizations td:nth-child({number})").all_inner_texts()


def check_words_and_timeline(page, model):
    expect(page.locator("h1")).to_have_text(f"the label is True when {model.concept}")
    expect(page.locator("#rule")).to_contain_text(f"It has held since row {model.changes[-1].onset}")
    drawn = traces(page)
    assert {"this model", "always the majority label", "repeat the last label"} <= set(drawn)
    assert drawn["drift"]["x"] == [change.onset for change in model.changes]
    assert drawn["this model"]["y"][-1] == 1 > min(drawn["this model"]["y"])
    expect(page.locator("#timeline-chart .bars .point")).to_have_count(3)
    examples = page.locator("#change-0 .examples")
    expect(examples.locator("thead th")).to_have_text(["row", *(str(each.row) for each in model.changes[0].examples)])
    expect(examples.locator("tfoot tr").last.locator("td")).to_have_text(
        [str(each.positive) for each in model.changes[0].examples]
    )


def check_node_details(page):
    page.locator("#picture .node", has_text="or size is small").first.click()
    expect(page.locator("#node-words")).to_have_text("shape is circular or size is small")
    expect(page.locator("#node-status")).to_contain_text("retracted")
    assert sorted(page.locator("#node-sponsors li").all_inner_texts()) == ["shape is circular", "size is small"]
    ls, ln = page.evaluate("document.getElementById('node-chart').data.map(trace => trace.y.filter(Boolean))")
    counts = Counts(*(int(page.inner_text(f"#count-{cell}").replace(",", "")) for cell in range(4)))
    assert (ls[-1], ln[-1]) == pytest.approx((counts.ls, counts.ln), rel=0.001)
    low, high = page.evaluate("document.getElementById('node-chart').layout.yaxis.range")
    assert 10**low < min(ls + ln) < max(ls + ln) < 10**high
    assert max(ls) > 20
    assert min(ln) < 0.2
    page.locator("#node-sponsors button", has_text="circular").click()
    expect(page.locator("#node-words")).to_have_text("shape is circular")


def check_slider(page):
    steps, first_seen = page.evaluate(EVERY_STEP), {}
    for node in (node for step in steps for node in step):
        first = first_seen.setdefault(node["id"], node)
        assert (node["x"], node["y"]) == pytest.approx((first["x"], first["y"]), abs=1)
    assert any(node["look"] != first_seen[node["id"]]["look"] for node in steps[-1])
    assert {node["id"] for node in steps[0]} != {node["id"] for node in steps[-1]}
    page.click("#play")
    expect(page.locator("#step-title")).not_to_have_text("After 1,200 rows")
    page.click("#play")
    expect(page.locator("#play")).to_have_text("Play")


def check_sorting(page):
    for order in True, False:
        page.locator("#characterizations th", has_text="LS").click()
        weights = [float(text.replace(",", "")) for text in column(page, 3)]
        assert weights == sorted(weights, reverse=order) != sorted(weights, reverse=not order)
    page.get_by_role("button", name="characterization", exact=True).click()
    assert column(page, 1) == sorted(column(page, 1))


def check_print(page):
    """Printing narrows the chart, and leaves it as it was."""
    size = "['width', 'height'].map(side => document.querySelector('#timeline-chart .main-svg').getAttribute(side))"
    before = page.evaluate(size)
    assert page.pdf().startswith(b"%PDF")
    assert page.evaluate(size) == before


def test_a_reader_goes_through_the_page(open_report, drifting):
    page = open_report(drifting)
    check_words_and_timeline(page, drifting)
    check_node_details(page)
    check_slider(page)
    check_sorting(page)
    check_print(page)


def test_users_text_stays_text(open_report, awkward):
    page = open_report(awkward)
    expect(page.locator("h1")).to_contain_text(f"{TARGET} is {LABEL} when {NAME} is {VALUE}")
    expect(page.locator("#node-words")).to_have_text(str(awkward.concept))
    page.locator("#timeline-chart .bars .point").last.hover(force=True)
    expect(page.locator("#timeline-chart .hovertext")).to_contain_text(f"{NAME} is {VALUE}")
    page.evaluate(EVERY_STEP)
    expect(page.locator("img, u")).to_have_count(0)


def test_kinds_of_change_are_marked_differently_and_dated(open_report):
    model = with_changes(
        [
            change("drift", 100, RED, GREEN),
            change("noise", 200, GREEN, GREEN, noise="systematic"),
            change("recurrence", 400, GREEN, RED, recurs_from=0),
        ]
    )
    model._learner.journal.source.times.update({0: "2024-01-01", 400: "2024-03-05", 599: "2024-04-30"})
    page = open_report(model)
    drawn = traces(page)
    assert len({drawn[kind]["marker"]["symbol"] for kind in ("drift", "noise", "recurrence")}) == 3
    first, second, third = drawn[None]["marker"]["color"]
    assert first == third != second
    expect(page.locator("#rule")).to_contain_text("It has held since 2024-03-05")
    expect(page.locator("#timeline-chart .xtick").last).to_contain_text("2024-04-30")


def test_moves_of_a_rate_are_drawn_on_the_rate(open_report):
    episodes = [move("noise", 300 + 40 * n, true, until=320 + 40 * n, evidence=9 - n) for n in range(5)]
    model = with_changes([move(), move(moved=Atom(NAME, "=", VALUE)), *episodes])
    page = open_report(model)
    drawn = {trace["name"]: trace for trace in page.evaluate("document.getElementById('rate-chart').data")}
    assert (drawn["lasting change"]["x"], drawn["lasting change"]["text"]) == ([200], ["1, 2"])
    assert (drawn["episode"]["x"], drawn["episode"]["width"]) == ([300, 340, 380, 420, 460], [20] * 5)
    average = drawn["its average between lasting changes"]["y"]
    assert 200 * average[0] + 400 * average[-1] == pytest.approx(model.history.timeline.total.positives, abs=0.01)
    expect(page.locator("#change-0 .rates td b")).to_have_text(["15%", "23%", "15%", "17%"])
    expect(page.locator("#change-1 .rates tbody th").first).to_have_text(f"where {NAME} is {VALUE}")
    expect(page.locator("#timeline-chart .bars .point, #rules, img")).to_have_count(0)
    expect(page.locator("#change-6 .rates")).to_be_hidden()
    page.locator("#rate-chart .bars .point").last.click(force=True)
    expect(page.locator("#change-6 .rates")).to_be_visible()


def test_a_full_change_log_is_folded_and_the_page_stays_small(open_report, tmp_path):
    rules = [(RED & above(number % 9)) | GREEN for number in range(MAX_CHANGES + 6)]
    changes = [change("drift", number + 2, rules[number], rules[number + 1]) for number in range(MAX_CHANGES + 5)]
    page = open_report(with_changes(changes, rows=1100))
    assert (tmp_path / "report.html").stat().st_size < 10_000_000
    expect(page.locator("#changes h2")).to_contain_text("1,000 drifts, after 5 no longer held")
    expect(page.locator("#changes .summary")).to_contain_text("keeps moving")
    expect(page.locator("#changes .change:visible")).to_have_count(3)
    page.locator("#timeline-chart .scatter .point").nth(900).click(force=True)
    expect(page.locator("#changes .change:visible")).to_have_count(4)


def test_a_model_that_has_learned_nothing_has_a_page(open_report, learner_class):
    expect(open_report(learner_class()).locator("#rule")).to_contain_text("No rows have been learned yet.")
