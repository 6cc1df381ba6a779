"""Putting results and progress on the terminal."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

import typer
from rich.console import Console, RenderableType
from rich.text import Text

from stagger_sym._cli import outcome
from stagger_sym._cli.messages import reported, say
from stagger_sym._errors import StaggerError
from stagger_sym._files.cells import BadRow
from stagger_sym._jobs.learn import Run
from stagger_sym._jobs.outputs import STANDARD_OUTPUT
from stagger_sym._jobs.training import Trainer, lifetime_score
from stagger_sym._logic.wording import printable
from stagger_sym._models.keyed import KeyedModels
from stagger_sym._models.model import Model, record_of
from stagger_sym._models.one_label import OneLabel
from stagger_sym._results.change import Change
from stagger_sym._results.classes import ClassExplanation
from stagger_sym._results.explanation import Explanation
from stagger_sym._results.history import Event
from stagger_sym._results.timeline import Stretch
from stagger_sym._views import by_key, terminal

# Output that goes to a file or a pipe is wrapped only at this width, so that a rule stays on one line.
PIPED_WIDTH = 1000
CHANGE_FOUND = 3  # the exit status of an alert


def show_run(run: Run, *, as_json: bool) -> None:
    aside = as_json or STANDARD_OUTPUT in run.options.outputs.values()
    try:
        with _progress_bar(run) as advance, closing(run.steps()) as steps:
            for step in steps:
                advance(step.progress)
                for key, event in step.events if run.table.live else ():
                    _show_event(run.trainer, key, event, aside=aside)
    except (StaggerError, OSError, KeyboardInterrupt) as error:
        status = reported(error)
        if advice := outcome.how_to_go_on(run, at_bad_row=isinstance(error, BadRow)):
            say(advice)
        raise typer.Exit(status) from None
    _show_outcome(run, as_json=as_json, aside=aside)


def _show_outcome(run: Run, *, as_json: bool, aside: bool) -> None:
    outputs = run.options.outputs.values()
    say(outcome.what_was_read(run))
    if run.waiting is not None:
        say(outcome.what_waits(run))
    due = run.alerts.due() if run.alerts else {}
    if due and not as_json:
        show(_alerts(run.trainer, due), aside=aside)
    if as_json:
        print(json.dumps(outcome.as_json(run), indent=2), flush=True)
    elif isinstance(run.models, KeyedModels):
        show(_overview(run.models, run.trainer.score()), aside=aside)
    else:
        show_summary(run.models, run.trainer.score(), aside=aside)
    if written := [str(path) for path in outputs if path not in (None, STANDARD_OUTPUT)]:
        say(f"Wrote {', '.join(written)}")
    if due:
        say(outcome.what_is_new(due))
        run.mark_alerts_as_told()
        raise typer.Exit(CHANGE_FOUND)


def show_models(models: OneLabel | KeyedModels) -> None:
    if isinstance(models, KeyedModels):
        show(_overview(models, lifetime_score(models.values())))
    else:
        show(terminal.inspection(record_of(models) if isinstance(models, Model) else models._record_of_label()))


def show_explanation(model: Model, explained: Explanation | ClassExplanation) -> None:
    if isinstance(explained, ClassExplanation):
        show(terminal.class_explanation(record_of(model), explained))
    else:
        show(terminal.explanation(record_of(model), explained))


def show_summary(model: Model, score: Stretch | None = None, *, aside: bool = False) -> None:
    show(terminal.summary(record_of(model), score), aside=aside)


def _show_event(trainer: Trainer, key: str, event: Event, *, aside: bool) -> None:
    if line := terminal.event_line(record_of(trainer.model(key)), event):
        show(Text.assemble(f"{printable(key)}: " * bool(key), line), aside=aside)


def _alerts(trainer: Trainer, due: dict[str, list[Change]]) -> RenderableType:
    """They lead the summary, which gives only the largest changes."""
    lines = []
    for key, changes in due.items():
        record = record_of(trainer.model(key))
        lines += [Text.assemble(f"{printable(key)}: " * bool(key), terminal.alert_line(record, one)) for one in changes]
    return terminal.section("Alerts", *lines)


def _overview(models: KeyedModels, score: Stretch) -> RenderableType:
    return by_key.overview({key: record_of(model) for key, model in models.items()}, models._by, score)


def show(view: RenderableType, *, aside: bool = False) -> None:
    stream = sys.stderr if aside else sys.stdout
    console = Console(file=stream, width=None if stream.isatty() else PIPED_WIDTH)
    with console.capture() as shown:
        console.print(view)
    print(*(line.rstrip(" ") for line in shown.get().splitlines()), sep="\n", file=stream, flush=True)


@contextmanager
def _progress_bar(run: Run) -> Iterator[Callable[[float | None], None]]:
    if run.table.live or not sys.stderr.isatty() or STANDARD_OUTPUT in run.options.outputs.values():
        yield lambda _: None
        return
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeRemainingColumn

    columns = "Learning", BarColumn(), TaskProgressColumn(), "{task.description}", TimeRemainingColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", total=1)
        yield lambda share: bar.update(task, completed=share, description=f"{run.place.dealt_with:,} rows")
