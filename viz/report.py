"""The report on the flights: python viz/report.py flights.csv.zip. Needs Playwright, and Chromium on the PATH."""

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

WIDTH = 1180
COLUMNS = "carrier", "origin", "dest", "hour", "distance"


def photograph(report: Path) -> None:
    """The top of the page, with the changes."""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_viewport_size({"width": WIDTH, "height": 900})
        page.goto(report.as_uri())
        segments = page.locator("#segments").bounding_box()
        top = {"x": 0, "y": 0, "width": WIDTH, "height": segments["y"] - 8}
        page.screenshot(path=Path(__file__).with_name("report.png"), full_page=True, clip=top)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("flights")
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.html")
        flags = ["--label", "arr_delay >= 15", "--time", "time_hour", "--sort", "--report", report]
        flags += ["--zone", "America/New_York"]
        flags += [f"--use={column}" for column in COLUMNS]
        subprocess.run([sys.executable, "-m", "stagger_sym", "learn", parser.parse_args().flights, *flags], check=True)
        photograph(report)
