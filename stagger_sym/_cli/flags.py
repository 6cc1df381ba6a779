"""Arguments and flags that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from stagger_sym._cli.messages import UsageError

COLUMNS = "Columns"
READING = "Reading the file"
OUTPUT = "Output"


def column(text: str, panel: str | None = COLUMNS) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = Option(metavar="COLUMN", help=text, rich_help_panel=panel)
    return option


def switch(name: str, text: str, panel: str | None = None) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = Option(name, metavar="", help=text, rich_help_panel=panel)
    return option


def refuse(mistakes: dict[str, bool]) -> None:
    """Given each message, and whether it applies."""
    for message, applies in mistakes.items():
        if applies:
            raise UsageError(message)


File = Annotated[
    Path,
    Argument(
        metavar="FILE", help="CSV, TSV, JSON Lines, Parquet, xlsx or ARFF; a folder of parts; or - for standard input."
    ),
]
ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A file that learn --save wrote.")]
Key = Annotated[str | None, Option("--key", metavar="KEY", help="Which of the models that learn --by saved.")]
Class = Annotated[
    str | None, Option("--class", metavar="LABEL", help="Of a --multiclass model: this class against the rest.")
]
Paper = Annotated[bool, Option("--paper", metavar="", help="Use the method as published in 1986.")]
Report = Annotated[
    Path | None, Option(metavar="PAGE.html", help="Write a report that works offline.", rich_help_panel=OUTPUT)
]
Encoding = Annotated[str | None, Option(metavar="NAME", help="Such as cp1252, if not UTF-8.", rich_help_panel=READING)]
Decimal = Annotated[
    Literal[".", ","] | None, Option(help="The decimal mark, if the numbers leave it open.", rich_help_panel=READING)
]
Json = Annotated[bool, switch("--json", "Print one JSON object.", OUTPUT)]
DateOrder = Annotated[
    Literal["dmy", "mdy", "serial"] | None,
    Option(help="Day or month first, if the dates leave it open; or a spreadsheet's numbers.", rich_help_panel=READING),
]
Zone = Annotated[
    str | None,
    Option(metavar="NAME", help="Tell the times in this zone, such as America/New_York.", rich_help_panel=READING),
]

Target = Annotated[str | None, column("The column of labels.", None)]
Positive = Annotated[str | None, Option(metavar="VALUE", help="The positive label, if not yes, true or 1.")]
Label = Annotated[
    str | None, Option(metavar="CONDITION", help="In place of --target: make the label, as by 'delay >= 15'.")
]
Time = Annotated[str | None, column("Dates for the changes. Not an attribute.")]
Weight = Annotated[
    str | None, Option("--weight", metavar="COLUMN", help="How many rows each row stands for.", rich_help_panel=COLUMNS)
]
OutOf = Annotated[str | None, column("For a table of counts: the trials. --target then counts the positives.")]
Use = Annotated[list[str] | None, column("Learn only from the columns so named. May be repeated.")]
Ignore = Annotated[list[str] | None, column("Leave a column out. May be repeated.")]
Nominal = Annotated[list[str] | None, column("Read a column's numbers as categories. May be repeated.")]
Calendar = Annotated[bool, switch("--calendar", "Add the hour, weekday and weekend of --time.", COLUMNS)]
Sort = Annotated[bool, switch("--sort", "Put the rows in order of --time first.", READING)]
