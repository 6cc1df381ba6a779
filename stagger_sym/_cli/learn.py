"""The flags of `learn`, and those that cannot go together."""

import re
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from stagger_sym._cli import flags
from stagger_sym._cli.flags import OUTPUT, column, switch
from stagger_sym._cli.messages import UsageError, stop_at_once

_RESUMING = "Going on"
_LATE = "Late labels"
_KEYS = "Many streams"
_DASH = Path("-")
_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}

_Multiclass = Annotated[bool, switch("--multiclass", "Learn a rule for each of more than two classes.")]
_Keep = Annotated[
    str | None, Option(metavar="CONDITION", help="A clause that the rule always holds. The search only adds to it.")
]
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
_Alert = Annotated[
    str | None,
    Option(
        metavar="CONDITION",
        help="Exit with 3 after a change whose kind, rise and share meet this, such as 'rise > 0.05'.",
        rich_help_panel=OUTPUT,
    ),
]
_Wait = Annotated[
    str | None,
    Option(
        metavar="TIME",
        help="Predict each row now, and learn it in time order when it is this old: 7d, 12h, 30m.",
        rich_help_panel=_LATE,
    ),
]
_Labels = Annotated[
    Path | None, Option(metavar="FILE", help="A file or folder of labels that came later.", rich_help_panel=_LATE)
]
_Id = Annotated[
    str | None,
    Option("--id", metavar="COLUMN", help="Matches the labels with the rows. Not an attribute.", rich_help_panel=_LATE),
]
_Unlabelled = Annotated[
    str | None, Option(metavar="VALUE", help="The label of a row for which none comes.", rich_help_panel=_LATE)
]
_LabelTime = Annotated[str | None, column("When each label came, for replaying the past.", _LATE)]
_Resume = Annotated[Path | None, Option(metavar="MODEL", help="Start from a saved model.", rich_help_panel=_RESUMING)]
_Skip = Annotated[
    str | None,
    Option(
        metavar="ROWS",
        help="Pass over this many rows of FILE. With auto: those that the model has read, and half a last line.",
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
    multiclass: _Multiclass = False,
    rule: _Rule = None,
    keep: _Keep = None,
    memory: _Memory = None,
    time: flags.Time = None,
    weight: flags.Weight = None,
    out_of: flags.OutOf = None,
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
    alert: _Alert = None,
    wait: _Wait = None,
    labels: _Labels = None,
    id: _Id = None,
    unlabelled: _Unlabelled = None,
    label_time: _LabelTime = None,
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
            "--multiclass learns every class, so it cannot go with --positive, --label, --paper or --rule": (
                multiclass and (paper or (positive, label, rule) != (None, None, None))
            ),
            "--memory is for the default learner, so it cannot go with --paper": paper and memory is not None,
            "--rule is for the default learner, so it cannot go with --paper": paper and rule is not None,
            "--keep cannot go with --paper or --multiclass": keep is not None and (paper or multiclass),
            "--json has standard output, so --predictions needs the name of a file": json and predictions == _DASH,
            "standard output is taken, so --events needs the name of a file": (
                events == _DASH and (json or predictions == _DASH)
            ),
            "--no-rows needs --save": no_rows and save is None,
            "--skip auto knows a file by its rows, so it cannot go with --no-rows": no_rows and skip == "auto",
            "--alert says which changes count, so it cannot go with --fail-on-change": bool(alert and fail_on_change),
            "--labels needs the name of a file or a folder, not -": labels == _DASH,
            "--save and --report need the name of a file, not -": _DASH in (save, report),
        }
    )
    from stagger_sym._cli.display import show_run
    from stagger_sym._files.table import Spelling
    from stagger_sym._jobs.alerts import ANY_LASTING_CHANGE
    from stagger_sym._jobs.learn import Run
    from stagger_sym._jobs.options import Options
    from stagger_sym._jobs.saving import locked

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
        weight=weight,
        out_of=out_of,
        paper=paper,
        multiclass=multiclass,
        rule=rule,
        keep=keep,
        memory=memory,
        resume=resume,
        skip=None if skip is None else _rows_or_auto(skip),
        save=save,
        no_rows=no_rows,
        report=report,
        predictions=predictions,
        events=events,
        alert=ANY_LASTING_CHANGE if fail_on_change else alert,
        wait=None if wait is None else _length_of_time(wait),
        labels=labels,
        id=id,
        unlabelled=unlabelled,
        label_time=label_time,
        workers=workers,
        scheduler=scheduler,
    )
    with locked(save):
        show_run(Run(options, stop_at_once=stop_at_once), as_json=json)


def _length_of_time(text: str) -> timedelta | float:
    """
    >>> _length_of_time("36h"), _length_of_time("2 weeks"), _length_of_time("500")
    (datetime.timedelta(days=1, seconds=43200), datetime.timedelta(days=14), 500.0)
    """
    if found := re.fullmatch(r"(\d{1,7}(?:\.\d+)?) *([a-z]*)", text.strip()):
        number, word = found.groups()
        if not word:
            return float(number)
        if _UNITS.get(word[0], "").startswith(word):
            return timedelta(**{_UNITS[word[0]]: float(number)})
    raise UsageError(f"--wait takes a length of time such as 7d, 12h or 30m, or a plain number, not {text!r}")


def _rows_or_auto(text: str) -> int | Literal["auto"]:
    if text == "auto":
        return "auto"
    with suppress(ValueError):
        if int(text) >= 0:
            return int(text)
    raise UsageError(f"--skip takes a number of rows, or auto, not {text!r}")
