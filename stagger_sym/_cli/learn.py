"""The flags of `learn`, and those that cannot go together."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from stagger_sym._cli import flags
from stagger_sym._cli.flags import OUTPUT, column, switch
from stagger_sym._cli.messages import UsageError, stop_at_once

_RESUMING, _KEYS = "Going on", "Many streams"
_DASH = Path("-")

_Rule = Annotated[
    str | None, Option(metavar="CONDITION", help="Start from your own rule, and be told how the learned one differs.")
]
_Memory = Annotated[int | None, Option(metavar="ROWS", help="How many rows to keep. The default is 32,768.")]
_Save = Annotated[
    Path | None, Option(metavar="MODEL", help="Save the model, with checkpoints on the way.", rich_help_panel=OUTPUT)
]
_NoRows = Annotated[bool, switch("--no-rows", "Leave the rows of FILE out of the saved model.", OUTPUT)]
_Predictions = Annotated[
    Path | None,
    Option(
        metavar="OUT.csv",
        help="Write each row's prediction, made before it was learned; - prints them.",
        rich_help_panel=OUTPUT,
    ),
]
_Events = Annotated[
    Path | None,
    Option(
        metavar="OUT.jsonl",
        help="Add a line for each change that is reported, revised or withdrawn; - prints them.",
        rich_help_panel=OUTPUT,
    ),
]
_FailOnChange = Annotated[bool, switch("--fail-on-change", "Exit with 3 after a new drift or recurrence.", OUTPUT)]
_Resume = Annotated[Path | None, Option(metavar="MODEL", help="Start from a saved model.", rich_help_panel=_RESUMING)]
_Skip = Annotated[
    str | None,
    Option(
        metavar="ROWS",
        help="Pass over the first rows of FILE; with auto, those that the model has read.",
        rich_help_panel=_RESUMING,
    ),
]
_By = Annotated[str | None, column("Learn one model for each value of this column.", _KEYS)]
_Workers = Annotated[
    int | None, Option(metavar="N", min=1, help="Use this many local processes.", rich_help_panel=_KEYS)
]
_Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Use a Dask cluster.", rich_help_panel=_KEYS)]


def learn(
    file: flags.File,
    target: flags.Target = None,
    positive: flags.Positive = None,
    label: flags.Label = None,
    paper: flags.Paper = False,
    rule: _Rule = None,
    memory: _Memory = None,
    time: flags.Time = None,
    use: flags.Use = None,
    ignore: flags.Ignore = None,
    nominal: flags.Nominal = None,
    calendar: flags.Calendar = False,
    json: flags.Json = False,
    save: _Save = None,
    no_rows: _NoRows = False,
    report: flags.Report = None,
    predictions: _Predictions = None,
    events: _Events = None,
    fail_on_change: _FailOnChange = False,
    resume: _Resume = None,
    skip: _Skip = None,
    sort: flags.Sort = False,
    encoding: flags.Encoding = None,
    decimal: flags.Decimal = None,
    date_order: flags.DateOrder = None,
    zone: flags.Zone = None,
    by: _By = None,
    workers: _Workers = None,
    scheduler: _Scheduler = None,
) -> None:
    """Learn a rule from a file's rows, in their order."""
    flags.refuse(
        {
            "name the column of labels with --target, or make the label with --label": (
                target is None and label is None and resume is None
            ),
            "--label makes the label, so it cannot go with --target or --positive": (
                label is not None and (target, positive) != (None, None)
            ),
            "--memory is for the default learner, so it cannot go with --paper": paper and memory is not None,
            "--rule is for the default learner, so it cannot go with --paper": paper and rule is not None,
            "--json has standard output, so --predictions needs the name of a file": json and predictions == _DASH,
            "standard output is taken, so --events needs the name of a file": (
                events == _DASH and (json or predictions == _DASH)
            ),
            "--no-rows needs --save": no_rows and save is None,
            "--skip auto knows a file by its rows, so it cannot go with --no-rows": no_rows and skip == "auto",
            "--save and --report need the name of a file, not -": _DASH in (save, report),
        }
    )
    from stagger_sym._cli.display import show_run
    from stagger_sym._files.table import Spelling
    from stagger_sym._jobs.learn import Run
    from stagger_sym._jobs.options import Options

    options = Options(
        file=file,
        target=target,
        positive=positive,
        label=label,
        time=time,
        zone=zone,
        by=by,
        use=tuple(use or ()),
        ignore=tuple(ignore or ()),
        nominal=tuple(nominal or ()),
        sort=sort,
        calendar=calendar,
        spelling=Spelling(encoding, decimal, date_order),
        paper=paper,
        rule=rule,
        memory=memory,
        resume=resume,
        skip=None if skip is None else _rows_or_auto(skip),
        save=save,
        no_rows=no_rows,
        report=report,
        predictions=predictions,
        events=events,
        fail_on_change=fail_on_change,
        workers=workers,
        scheduler=scheduler,
    )
    show_run(Run(options, stop_at_once=stop_at_once), as_json=json)


def _rows_or_auto(text: str) -> int | Literal["auto"]:
    if text == "auto":
        return "auto"
    with suppress(ValueError):
        if int(text) >= 0:
            return int(text)
    raise UsageError(f"--skip takes a number of rows, or auto, not {text!r}")
