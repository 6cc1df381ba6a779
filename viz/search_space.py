"""The search space and the report: python viz/search_space.py. Needs Playwright, and Chromium on the PATH."""

import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from stagger_sym import PaperStagger, Stagger, datasets

FOLDER = Path(__file__).parent


def draw_figure1() -> None:
    stream, model = datasets.paper_concepts(), PaperStagger()
    model.test_then_train(stream.frame[:800], stream.labels[:800])
    model.search_space().save(FOLDER / "figure1.png")


def draw_search_space() -> None:
    stream, model = datasets.classic(400, noise=0.05), Stagger()
    model.test_then_train(stream.frame[:800], stream.labels[:800])
    model.search_space().save(FOLDER / "search-space.png")


def photograph_report() -> None:
    """Three concepts twice round, with a burst of noise in the second."""
    stream, model = datasets.recurring(1000, noise=0.05).with_noise(0.4, start=1500, stop=1620), Stagger()
    model.test_then_train(stream.frame, stream.labels)
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        model.save_report(Path(folder, "report.html"))
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_viewport_size({"width": 1180, "height": 900})
        page.goto(Path(folder, "report.html").as_uri())
        chart = page.wait_for_selector("#timeline-chart .main-svg").bounding_box()
        top = {"x": 0, "y": 0, "width": 1180, "height": chart["y"] + chart["height"]}
        page.screenshot(path=FOLDER / "report.png", full_page=True, clip=top)


if __name__ == "__main__":
    draw_figure1()
    draw_search_space()
    photograph_report()
