"""The flags of `check` and `compare`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from stagger_sym._cli import flags

_Rule = Annotated[str, Option(metavar="CONDITION", help="Your rule, such as \"hour >= 15 and origin = 'EWR'\".")]
_Time = Annotated[str | None, flags.column("The rows' dates.", None)]
_Every = Annotated[
    Literal["day", "week", "month"] | None, Option(help="The length of a period. By default, one that suits the dates.")
]
_First = Annotated[
    str, Argument(metavar="FIRST", help="Such as 2013, 2013-07, 2013-07-04, 2013-01..2013-06, or 0..999 for rows.")
]
_Second = Annotated[str, Argument(metavar="SECOND", help="The period to set beside it.")]


def check(
    file: flags.File,
    rule: _Rule,
    target: flags.Target = None,
    positive: flags.Positive = None,
    label: flags.Label = None,
    time: _Time = None,
    weight: flags.Weight = None,
    out_of: flags.OutOf = None,
    every: _Every = None,
    nominal: flags.Nominal = None,
    calendar: flags.Calendar = False,
    json: flags.Json = False,
    encoding: flags.Encoding = None,
    decimal: flags.Decimal = None,
    date_order: flags.DateOrder = None,
    zone: flags.Zone = None,
) -> None:
    """Give your own rule's precision and recall, overall and by day, week or month."""
    flags.refuse(_mistakes(target, positive, label) | {"--every needs --time": every is not None and time is None})
    from stagger_sym._cli.answers import show_check
    from stagger_sym._files.table import Spelling
    from stagger_sym._jobs.questions import check_file
    from stagger_sym._jobs.reading import Input

    spelling = Spelling(encoding, decimal, date_order)
    given = Input(
        file,
        target,
        positive,
        label,
        time,
        zone,
        nominal=tuple(nominal or ()),
        calendar=calendar,
        spelling=spelling,
        weight=weight,
        out_of=out_of,
    )
    show_check(check_file(given, rule, every), as_json=json)


def compare(
    file: flags.File,
    first: _First,
    second: _Second,
    target: flags.Target = None,
    positive: flags.Positive = None,
    label: flags.Label = None,
    time: _Time = None,
    weight: flags.Weight = None,
    out_of: flags.OutOf = None,
    use: flags.Use = None,
    ignore: flags.Ignore = None,
    nominal: flags.Nominal = None,
    calendar: flags.Calendar = False,
    json: flags.Json = False,
    report: flags.Report = None,
    sort: flags.Sort = False,
    encoding: flags.Encoding = None,
    decimal: flags.Decimal = None,
    date_order: flags.DateOrder = None,
    zone: flags.Zone = None,
) -> None:
    """Explain how the rate differs between two periods: other rows came, or like rows did otherwise."""
    flags.refuse(_mistakes(target, positive, label) | {"--report needs the name of a file, not -": report == Path("-")})
    from stagger_sym._cli.answers import show_comparison, write_comparison
    from stagger_sym._files.table import Spelling
    from stagger_sym._jobs.outputs import check_outputs
    from stagger_sym._jobs.questions import compare_file
    from stagger_sym._jobs.reading import Input

    given = Input(
        file,
        target,
        positive,
        label,
        time,
        zone,
        use=tuple(use or ()),
        ignore=tuple(ignore or ()),
        nominal=tuple(nominal or ()),
        sort=sort,
        calendar=calendar,
        spelling=Spelling(encoding, decimal, date_order),
        weight=weight,
        out_of=out_of,
    )
    check_outputs({"--report": report}, file)
    comparison, rows = compare_file(given, first, second)
    show_comparison(comparison, rows.rate_name, as_json=json)
    if report:
        write_comparison(comparison, rows.rate_name, report, file)


def _mistakes(target: str | None, positive: str | None, label: str | None) -> dict[str, bool]:
    return {
        "name the column of labels with --target, or make the label with --label": target is None and label is None,
        "--label makes the label, so it cannot go with --target or --positive": (
            label is not None and (target, positive) != (None, None)
        ),
    }
