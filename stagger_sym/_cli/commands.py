"""The commands."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Option

from stagger_sym._cli.flags import Class, DateOrder, Decimal, Encoding, File, Key, ModelFile, Paper, Report
from stagger_sym._cli.learn import learn
from stagger_sym._cli.messages import UsageError
from stagger_sym._cli.questions import check, compare

if TYPE_CHECKING:
    from stagger_sym._models.keyed import KeyedModels
    from stagger_sym._models.model import Model
    from stagger_sym._models.one_label import OneLabel

app = typer.Typer(
    add_completion=False, pretty_exceptions_enable=False, context_settings={"help_option_names": ["-h", "--help"]}
)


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


app.command()(learn)
app.command()(check)
app.command()(compare)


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
    date_order: DateOrder = None,
) -> None:
    """Give each row a probability and a label, without learning."""
    from stagger_sym._files.table import Spelling
    from stagger_sym._jobs.predict import predict_file

    if math.isnan(threshold):  # older versions of Typer find it within any range
        raise UsageError("--threshold takes a number from 0 to 1")
    predict_file(model, file, output, threshold, Spelling(encoding, decimal, date_order))


@app.command()
def inspect(model: ModelFile, key: Key = None, label: Class = None, report: Report = None) -> None:
    """Show a model's rule, its changes, its frontier, and how the rule was found."""
    from stagger_sym._cli.display import show_models
    from stagger_sym._jobs.outputs import check_outputs

    check_outputs({"--report": report}, model)
    if key is None and report is None and label is None:
        show_models(_opened(model))
        return
    chosen = _one_model(model, key)
    show_models(chosen if label is None else _one_class(chosen, label))
    if report:
        chosen.save_report(report)


@app.command()
def explain(
    model: ModelFile,
    file: File,
    row: Annotated[int, Option(min=0, metavar="N", help="The row of FILE; the first under the header is 0.")],
    encoding: Encoding = None,
    decimal: Decimal = None,
    date_order: DateOrder = None,
) -> None:
    """Show how the prior odds and each factor give one row's prediction."""
    from stagger_sym._cli.display import show_explanation
    from stagger_sym._files.table import Spelling
    from stagger_sym._jobs.predict import explain_row

    show_explanation(*explain_row(model, file, row, Spelling(encoding, decimal, date_order)))


@app.command()
def draw(
    model: ModelFile,
    output: Annotated[
        Path, Option("--output", "-o", metavar="FILE", help="Ends in .svg, .png, .pdf, .dot or .graphml.")
    ],
    key: Key = None,
    label: Class = None,
) -> None:
    """Draw the search space, in the manner of the paper's Figure 1."""
    from stagger_sym._jobs.outputs import check_outputs

    check_outputs({"--output": output}, model)
    _one_class(_one_model(model, key), label).search_space().save(output)
    print("Wrote", output)


@app.command()
def export(
    model: ModelFile,
    to: Annotated[Literal["sql", "python"], Option(help="A predicate, or for many classes a CASE; or a function.")],
    key: Key = None,
    label: Class = None,
    dialect: Annotated[
        str | None, Option(metavar="NAME", help="The database, such as sqlite, duckdb, postgres or mysql.")
    ] = None,
) -> None:
    """Print the rule as SQL or as Python."""
    from stagger_sym._errors import StaggerError
    from stagger_sym._logic.wording import CONTROL

    if dialect is not None and to != "sql":
        raise typer.BadParameter("it needs --to sql", param_hint="--dialect")
    chosen = _one_model(model, key)
    concept = (chosen if label is None else _one_class(chosen, label)).concept
    text = concept.to_sql(dialect) if to == "sql" else concept.to_python()
    if control := CONTROL.search(text):
        raise StaggerError(
            f"a column's name holds the control character {control[0]!r}, which SQL cannot escape; "
            "rename the column, or call to_sql() in Python"
        )
    print(text.rstrip("\n"))


def _one_model(path: Path, key: str | None) -> "Model":
    from stagger_sym._jobs.predict import one_model

    return one_model(_opened(path), key, path)


def _one_class(model: "Model", label: str | None) -> "OneLabel":
    from stagger_sym._jobs.predict import one_class

    return one_class(model, label)


def _opened(path: Path) -> "Model | KeyedModels":
    """An earlier release kept values of the columns that it left out, and they are not to be shown."""
    from stagger_sym._models.keyed import erase_columns, load_either, source_of

    models = load_either(path)
    erase_columns(models, source_of(models).ignored)
    return models
