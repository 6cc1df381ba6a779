"""The manual's code runs and prints what the manual shows, and its links lead somewhere."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

from stagger_sym import load

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
# A text block straight after a block of code is part of its output.
BLOCK = re.compile(r"```(python|sh)\n(.*?)```(?:\n\n```text\n(.*?)```)?", re.DOTALL)
ENVIRONMENT = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


def runnable_blocks(page):
    """All but the commands that install, which .ci/run has run."""
    return [block for block in BLOCK.findall(page.read_text(encoding="utf-8")) if "pip install" not in block[1]]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", [*filter(runnable_blocks, PAGES)], ids=lambda page: page.name)
def test_the_code_runs_and_prints_what_is_shown(page, tmp_path):
    environment = os.environ | ENVIRONMENT
    for language, code, shown in runnable_blocks(page):
        command = [sys.executable, "-c", code] if language == "python" else ["sh", "-ec", code]
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stderr
        for line in shown.splitlines():
            assert line.strip() == "…" or line in done.stdout.split("\n")


def test_the_nightly_job_mails_a_change_once(tmp_path):
    (recipe,) = re.findall(r"```bash\n(.*?)```", (ROOT / "docs" / "monitoring.md").read_text("utf-8"), re.DOTALL)
    command = ["sh", "-c", f'mail() {{ echo "$2"; }}\n{recipe}']
    order = pl.col("order")
    is_wrong = (order % 11 == 0) | ((order >= 2000) & (order % 3 > 0))
    rows = pl.DataFrame({"order": range(3500)}).with_columns(
        placed=pl.date(2025, 1, 1) + pl.duration(days=order // 100), predicted=False, actual=is_wrong
    )
    (tmp_path / "log").mkdir()
    mails = []
    for night in 0, 1, 1:
        rows.slice(2000 * night, 2000).drop("actual").write_csv(tmp_path / "log" / f"{night}.csv")
        rows[: 2000 * (night + 1) - 200].select("order", "actual").write_csv(tmp_path / "labels.csv")
        mails.append(subprocess.check_output(command, cwd=tmp_path, env=os.environ | ENVIRONMENT, text=True))
    assert mails == ["", "The model is wrong more often\n", ""]
    assert load(tmp_path / "monitor.json").rows == 3000


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_the_readme_lists_every_page():
    manual = (ROOT / "README.md").read_text(encoding="utf-8").partition("## Manual")[2]
    assert [page.name for page in PAGES[1:] if f"({page.relative_to(ROOT).as_posix()})" not in manual] == []


def test_the_readme_gives_the_test_command_that_ci_runs():
    (command,) = re.findall(r"^pip install .*pytest.*", (ROOT / "README.md").read_text(encoding="utf-8"), re.MULTILINE)
    assert command in (ROOT / ".ci" / "run").read_text(encoding="utf-8")


def test_the_command_in_the_readme_tells_the_story_of_the_flights(inputs_folder, tmp_path):
    """Not word for word, since over a year of rows a rounding that differs between machines can move a date."""
    command, shown = re.findall(r"```text\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.DOTALL)[:2]
    shutil.copy(inputs_folder / "flights.csv.zip", tmp_path)
    printed = subprocess.check_output(["sh", "-ec", command], cwd=tmp_path, env=os.environ | ENVIRONMENT, text=True)
    for told in (
        r"August.* from about [23]\d% to 1\d% overall",
        r"December.* to 3\d% overall",
        r"On 8 March.* it passed",
    ):
        assert re.search(told, shown)
        assert re.search(told, printed)
