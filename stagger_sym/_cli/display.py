"""Putting results and progress on the terminal."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

import typer
from rich.console import Console, RenderableType
from rich.text import Text

from stagger_sym._cli.messages import reported, say
from stagger_sym._errors import StaggerError
from stagger_sym._files.cells import BadRow
from stagger_sym._jobs import accounts
from stagger_sym._jobs.learning import Run
from stagger_sym._jobs.predictions import STANDARD_OUTPUT
from stagger_sym._jobs.record import summed
from stagger_sym._logic.wording import printable
from stagger_sym._models.keyed import KeyedModels
from stagger_sym._models.model import Model
from stagger_sym._results.explanation import Explanation
from stagger_sym._results.timeline import Stretch
from stagger_sym._views import keys, terminal

if TYPE_CHECKING:
    from stagger_sym._jobs.demo import Demonstration

# Output that goes to a file or a pipe is wrapped only at this width, so that a rule stays on one line.
PIPED_WIDTH = 1000


def show_run(run: Run, *, as_json: bool) -> None:
    aside = as_json or run.job.predictions == STANDARD_OUTPUT
    try:
        with _progress_bar(run) as advance, closing(run.steps()) as steps:
            for step in steps:
                advance(step.progress)
                for key, change in run.new_changes(step) if run.table.live else ():
                    line = terminal.change_line(run.model(key)._learner, change)
                    _show(Text.assemble(f"{printable(key)}: " * bool(key), line), aside=aside)
    except (StaggerError, OSError, KeyboardInterrupt) as error:
        status = reported(error)
        if advice := accounts.how_to_go_on(run, at_bad_row=isinstance(error, BadRow)):
            say(advice)
        raise typer.Exit(status) from None
    say(accounts.what_was_read(run))
    if as_json:
        print(json.dumps(accounts.as_json(run), indent=2))
    elif isinstance(run.models, KeyedModels):
        _show(_overview(run.models, run.score()), aside=aside)
    else:
        _show(terminal.summary(run.models._learner, run.score()), aside=aside)
    if written := [
        str(path) for path in (run.job.save, run.job.report, run.job.predictions) if path not in (None, STANDARD_OUTPUT)
    ]:
        say(f"Wrote {', '.join(written)}")


def show_models(models: Model | KeyedModels) -> None:
    if isinstance(models, KeyedModels):
        _show(_overview(models, summed([model.history.timeline.total for model in models.values()])))
    else:
        _show(terminal.inspection(models._learner))


def show_explanation(model: Model, explained: Explanation) -> None:
    _show(terminal.explanation(model._learner, explained))


def show_demonstration(shown: Demonstration) -> None:
    _show(Text("Objects have a size, a color and a shape. The concept changes twice, and the learner is not told.\n"))
    for lesson in shown.lessons:
        phase = lesson.phase
        aside = "  (the same, in other words)" * (lesson.agrees and lesson.rule != str(phase))
        _show(Text(f"Rows {phase.start:,} to {phase.stop - 1:,}", "bold"))
        _show(Text.assemble(f"  true concept: {phase}\n  learned rule: ", (lesson.rule, "green"), (aside, "dim"), "\n"))
    _show(terminal.summary(shown.model._learner))


def _overview(models: KeyedModels, score: Stretch) -> RenderableType:
    return keys.overview({key: model._learner for key, model in models.items()}, models._by, score)


def _show(view: RenderableType, *, aside: bool = False) -> None:
    stream = sys.stderr if aside else sys.stdout
    console = Console(file=stream, width=None if stream.isatty() else PIPED_WIDTH)
    with console.capture() as shown:
        console.print(view)
    print(*(line.rstrip(" ") for line in shown.get().splitlines()), sep="\n", file=stream, flush=True)


@contextmanager
def _progress_bar(run: Run) -> Iterator[Callable[[float | None], None]]:
    if run.table.live or not sys.stderr.isatty() or run.job.predictions == STANDARD_OUTPUT:
        yield lambda _: None
        return
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeRemainingColumn

    columns = "Learning", BarColumn(), TaskProgressColumn(), "{task.description}", TimeRemainingColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", total=1)
        yield lambda share: bar.update(task, completed=share, description=f"{run.position:,} rows")
