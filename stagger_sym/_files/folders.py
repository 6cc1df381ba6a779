"""A folder of parts: their order, and the columns that subfolders such as `color=red` stand for."""

from __future__ import annotations

import re
import warnings
from pathlib import Path
from urllib.parse import unquote

from stagger_sym._data.spelling import folded, quoted
from stagger_sym._errors import StaggerError, StaggerWarning
from stagger_sym._files.cells import EmptyFile
from stagger_sym._files.packed import TABLES, is_hidden, tables_among

_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"
_TABLE_LOGS = {
    "Delta Lake": re.compile(r"(?:^|/)_delta_log/"),
    "Apache Iceberg": re.compile(r"(?:^|/)metadata/[^/]*\.metadata\.json"),
    "Apache Hudi": re.compile(r"(?:^|/)\.hoodie/"),
}
_UNIT_OF_TIME = re.compile(r"(?:.* )?(?:year|quarter|month|week|day|hour|minute|date|dt|ds|time|timestamp|batch)")
_YEAR_FIRST = re.compile(r"(?:19|20)\d\d(?:-\d\d|-?[QW]\d)")


def tables_in(folder: Path) -> list[Path]:
    """In the order of their names, with part-2 before part-10."""
    files = [file.relative_to(folder) for file in folder.rglob("*") if file.is_file()]
    _refuse_table_formats(files, folder)
    tables = [folder / table for table in tables_among([file for file in files if not is_hidden(file)], folder)]
    if not tables:
        raise EmptyFile(f"the folder {folder} holds no tables ({', '.join(TABLES)})")
    return sorted(tables, key=lambda part: (re.sub(r"\d+", lambda number: number[0].zfill(30), str(part)), part))


def _refuse_table_formats(files: list[Path], folder: Path) -> None:
    """Their folders keep the files that an update has replaced, and only their logs say which."""
    for name, log in _TABLE_LOGS.items():
        if any(log.search(file.as_posix()) for file in files):
            problem = f"{folder} holds a table of {name}, some of whose files may be out of date"
            raise StaggerError(f"{problem}; write its present rows to Parquet, and give that")


def partition_of(part: Path, folder: Path) -> dict[str, str]:
    """As Hive, Spark and pandas write it.

    >>> partition_of(Path("sales/year=2024/city=San%20Jose/0.parquet"), Path("sales"))
    {'year': '2024', 'city': 'San Jose'}
    """
    levels = (unquote(level).partition("=") for level in part.relative_to(folder).parent.parts)
    return {name: "" if value == _NO_VALUE else value for name, sign, value in levels if name and sign}


def warn_of_partition_order(folder: Path, key: str | None, time: str | None) -> None:
    """Parts are read one after another, which is time order only if they are split by time, or by the key."""
    values: dict[str, set[str]] = {}
    for part in tables_in(folder):
        for name, value in partition_of(part, folder).items():
            values.setdefault(name, set()).add(value)
    for name, seen in values.items():
        counts_time = _UNIT_OF_TIME.fullmatch(folded(name)) and all(map(str.isdecimal, seen))
        if len(seen) > 1 and name not in (key, time) and not counts_time and not all(map(_YEAR_FIRST.match, seen)):
            message = (
                f"{folder} is split by {quoted(name)}, so its rows are not in time order and changes may mislead; "
                f"add --time COLUMN --sort, or --by {quoted(name)}"
            )
            warnings.warn(message, StaggerWarning, stacklevel=2)
