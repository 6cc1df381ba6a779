"""The commands and their flags."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

if TYPE_CHECKING:
    from stagger_sym._models.model import Model

app = typer.Typer(
    add_completion=False, pretty_exceptions_enable=False, context_settings={"help_option_names": ["-h", "--help"]}
)

_COLUMNS, _SPELLING, _OUTPUT, _RESUMING, _KEYS = "Columns", "Reading the file", "Output", "Going on", "Many streams"

File = Annotated[
    Path,
    Argument(
        metavar="FILE", help="CSV, TSV, JSON Lines, Parquet, xlsx or ARFF; a folder of parts; or - for standard input."
    ),
]
ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A file that learn --save wrote.")]
Key = Annotated[str | None, Option("--key", metavar="KEY", help="Which of the models that learn --by saved.")]
Paper = Annotated[bool, Option("--paper", metavar="", help="Use the method as published in 1986.")]
Report = Annotated[
    Path | None, Option(metavar="PAGE.html", help="Write a report that works offline.", rich_help_panel=_OUTPUT)
]
Encoding = Annotated[
    str | None, Option(metavar="NAME", help="Such as cp1252, if not UTF-8.", rich_help_panel=_SPELLING)
]
Decimal = Annotated[
    Literal[".", ","] | None, Option(help="The decimal mark, if the numbers leave it open.", rich_help_panel=_SPELLING)
]


def _column(text: str, panel: str | None = _COLUMNS) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = Option(metavar="COLUMN", help=text, rich_help_panel=panel)
    return option


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"stagger-sym {version('stagger-sym')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, Option("--version", metavar="", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Learn a readable yes/no rule from a stream of rows, date each change, and tell drift from noise."""


@app.command()
def demo(
    paper: Paper = False,
    output: Annotated[Path, Option("--output", "-o", metavar="FOLDER", help="Where the files go.")] = Path(
        "stagger-demo"
    ),
) -> None:
    """Learn three drifting concepts and draw the search. Needs no file."""
    from stagger_sym._cli.demo import demonstrate

    demonstrate(output, paper=paper)


@app.command()
def learn(
    file: File,
    target: Annotated[str | None, _column("The column of labels. Required, unless --resume gives it.", None)] = None,
    positive: Annotated[str | None, Option(metavar="VALUE", help="The positive label, if not yes, true or 1.")] = None,
    paper: Paper = False,
    memory: Annotated[int | None, Option(metavar="ROWS", help="How many rows to keep. The default is 32,768.")] = None,
    time: Annotated[str | None, _column("Dates for the changes. Not an attribute.")] = None,
    ignore: Annotated[list[str] | None, _column("Leave a column out. May be repeated.")] = None,
    nominal: Annotated[list[str] | None, _column("Read a column's numbers as categories. May be repeated.")] = None,
    json: Annotated[bool, Option("--json", metavar="", help="Print one JSON object.", rich_help_panel=_OUTPUT)] = False,
    save: Annotated[
        Path | None,
        Option(metavar="MODEL", help="Save the model, with checkpoints on the way.", rich_help_panel=_OUTPUT),
    ] = None,
    no_rows: Annotated[
        bool,
        Option("--no-rows", metavar="", help="Leave the rows of FILE out of the saved model.", rich_help_panel=_OUTPUT),
    ] = False,
    report: Report = None,
    predictions: Annotated[
        Path | None,
        Option(
            metavar="OUT.csv",
            help="Write each row's prediction, made before it was learned; - prints them.",
            rich_help_panel=_OUTPUT,
        ),
    ] = None,
    resume: Annotated[
        Path | None, Option(metavar="MODEL", help="Start from a saved model.", rich_help_panel=_RESUMING)
    ] = None,
    skip: Annotated[
        int | None, Option(metavar="ROWS", min=0, help="Pass over the first rows of FILE.", rich_help_panel=_RESUMING)
    ] = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
    date_order: Annotated[
        Literal["dmy", "mdy"] | None,
        Option(help="Day or month first, if the dates leave it open.", rich_help_panel=_SPELLING),
    ] = None,
    by: Annotated[str | None, _column("Learn one model for each value of this column.", _KEYS)] = None,
    workers: Annotated[
        int | None, Option(metavar="N", min=1, help="Use this many local processes.", rich_help_panel=_KEYS)
    ] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Use a Dask cluster.", rich_help_panel=_KEYS)
    ] = None,
) -> None:
    """Learn a rule from a file's rows, in their order."""
    if target is None and resume is None:
        raise typer.TyperException("name the column of labels with --target")
    if paper and memory is not None:
        raise typer.TyperException("--memory is for the default learner, so it cannot go with --paper")
    if json and predictions == Path("-"):
        raise typer.TyperException("--json has standard output, so --predictions needs the name of a file")
    if no_rows and save is None:
        raise typer.TyperException("--no-rows needs --save")
    if Path("-") in (save, report):
        raise typer.TyperException("--save and --report need the name of a file, not -")
    from stagger_sym._cli.display import show_run
    from stagger_sym._files.table import Spelling
    from stagger_sym._jobs.learn import Options, Run

    options = Options(
        file=file,
        target=target,
        positive=positive,
        paper=paper,
        memory=memory,
        time=time,
        by=by,
        ignore=tuple(ignore or ()),
        nominal=tuple(nominal or ()),
        spelling=Spelling(encoding, decimal, date_order),
        resume=resume,
        skip=skip,
        save=save,
        no_rows=no_rows,
        report=report,
        predictions=predictions,
        workers=workers,
        scheduler=scheduler,
    )
    show_run(Run(options), as_json=json)


@app.command()
def predict(
    model: ModelFile,
    file: File,
    threshold: Annotated[
        float, Option(min=0, max=1, metavar="P", help="Predict positive above this probability.")
    ] = 0.5,
    output: Annotated[
        Path, Option("--output", "-o", metavar="OUT.csv", help="Where the CSV goes; - prints it.")
    ] = Path("-"),
    encoding: Encoding = None,
    decimal: Decimal = None,
) -> None:
    """Give each row a probability and a label, without learning."""
    from stagger_sym._files.table import Spelling
    from stagger_sym._jobs.predict import predict_file

    predict_file(model, file, output, threshold, Spelling(encoding, decimal))


@app.command()
def inspect(model: ModelFile, key: Key = None, report: Report = None) -> None:
    """Show a model's rule, its changes, its frontier, and how the rule was found."""
    from stagger_sym._cli.display import show_models
    from stagger_sym._jobs.checks import check_outputs
    from stagger_sym._models.keyed import load_either

    check_outputs({"--report": report}, model)
    if key is None and report is None:
        show_models(load_either(model))
        return
    chosen = _one_model(model, key)
    show_models(chosen)
    if report:
        chosen.save_report(report)


@app.command()
def explain(
    model: ModelFile,
    file: File,
    row: Annotated[int, Option(min=0, metavar="N", help="The row of FILE; the first under the header is 0.")],
    encoding: Encoding = None,
    decimal: Decimal = None,
) -> None:
    """Show how the prior odds and each factor give one row's prediction."""
    from stagger_sym._cli.display import show_explanation
    from stagger_sym._files.table import Spelling
    from stagger_sym._jobs.predict import explain_row

    show_explanation(*explain_row(model, file, row, Spelling(encoding, decimal)))


@app.command()
def draw(
    model: ModelFile,
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="Ends in .svg, .png, .pdf or .dot.")],
    key: Key = None,
) -> None:
    """Draw the search space, in the manner of the paper's Figure 1."""
    from stagger_sym._jobs.checks import check_outputs

    check_outputs({"--output": output}, model)
    _one_model(model, key).search_space().save(output)
    print("Wrote", output)


@app.command()
def export(
    model: ModelFile,
    to: Annotated[Literal["sql", "python"], Option(help="A predicate for a WHERE clause, or a function.")],
    key: Key = None,
) -> None:
    """Print the rule as SQL or as Python."""
    concept = _one_model(model, key).concept
    print((concept.to_sql() if to == "sql" else concept.to_python()).rstrip("\n"))


def _one_model(path: Path, key: str | None) -> "Model":
    from stagger_sym._jobs.predict import one_model
    from stagger_sym._models.keyed import load_either

    return one_model(load_either(path), key, path)
