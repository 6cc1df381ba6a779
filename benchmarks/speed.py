"""Speed beside the peers and an earlier version: python benchmarks/speed.py DATA [--beside PYTHON]

Each of our figures comes from a new process. With several rounds the rivals take turns, and the median counts.
A whole process is timed by the clock, and the rest in processor time.
"""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from statistics import median

import days
import polars as pl
import tables
from page import Figure, Table, new_parser, publish, rounded
from processes import Python, add_beside, checkouts, learning
from streams import as_numbers, long_stream

from stagger_sym import datasets
from stagger_sym.datasets import Stream

# Dicts and saved models are measured on the start of the long stream. These rows are enough to fill the memory.
FIRST_ROWS = 200_000
WIDTHS, WIDE_ROWS = (999, 3333, 9999), 2000
TIMED = Path(__file__).with_name("timed.py")
WABBIT = "import sys, vowpalwabbit; vowpalwabbit.Workspace(arg_list=sys.argv[1:]).finish()"

SECONDS, SIZE = Table("seconds"), Table("MB of the saved model")

Line = list[Figure]


@dataclass
class Race:
    data: Path
    scratch: Path
    pythons: dict[str, Python]
    rows: int
    rounds: int

    def __post_init__(self) -> None:
        """Rows that load the kernels before the timing starts: nominal and numeric, with no rule of those timed."""
        stream = datasets.random_dnf(3000, concepts=2, noise=0.2, seed=1)
        mixed = stream.frame[:, :10].hstack(as_numbers(stream).frame[:, 10:])
        self.warm_up = self.written(replace(stream, frame=mixed), "warm-up.parquet")

    def written(self, rows: Stream, name: str = "rows.parquet") -> Path:
        path, table = self.scratch / name, rows.frame.with_columns(label=rows.labels)
        (table.write_csv if path.suffix == ".csv" else table.write_parquet)(path)
        return path

    def timed(self, way: str, file: Path, python: Python, warm_up: Path | None = None) -> float:
        return float(python.run(TIMED, way, warm_up or self.warm_up, file).printed)

    def line(self, what: str, ours: Callable[[Python], float], peers: dict[str, Callable[[], float]]) -> Line:
        rivals = {name: partial(ours, python) for name, python in self.pythons.items()} | peers
        taken = [[rival() for rival in rivals.values()] for _ in range(self.rounds)]
        shown = {name: rounded(median(one), 3) for name, one in zip(rivals, zip(*taken, strict=True), strict=True)}
        line = [Figure(SECONDS, what, name, shown[name]) for name in self.pythons]
        theirs = "; ".join(f"{name} {shown[name]}" for name in peers)
        return [*line, Figure(SECONDS, what, "peers", theirs)] if peers else line


def _long(rows: int, numeric: bool) -> tuple[str, Stream]:
    stream = long_stream(rows)
    return f"{rows:,} {'numeric' if numeric else 'nominal'} rows", as_numbers(stream) if numeric else stream


def frame(race: Race, numeric: bool = False) -> Iterator[Line]:
    what, stream = _long(race.rows, numeric)
    yield race.line(f"a frame of {what}", partial(race.timed, "frame", race.written(stream)), {})


def file(race: Race) -> Iterator[Line]:
    from learners.wabbit import lines

    (what, stream), theirs = _long(race.rows, numeric=False), race.scratch / "rows.vw"
    ours = race.written(stream, "rows.csv")
    theirs.write_text("\n".join(lines(stream)) + "\n")

    def wabbit(*options: str) -> float:
        return Python().run("-c", WABBIT, "-d", theirs, "--quiet", "--loss_function", "logistic", *options).clock

    peers = {"VW with pairs": partial(wabbit, "-q", "::"), "linear VW": wabbit}
    yield race.line(f"a file of {what}, whole process", lambda python: python.learn(ours).clock, peers)


def dicts(race: Race, numeric: bool = False) -> Iterator[Line]:
    what, stream = _long(min(race.rows, FIRST_ROWS), numeric)
    path = race.written(stream)
    peers = {"river's Hoeffding tree": partial(race.timed, "tree", path, Python())}
    yield race.line(f"dicts of {what}", partial(race.timed, "dicts", path), peers)


def real(race: Race, name: str) -> Iterator[Line]:
    from learners.from_lightgbm import retrained

    run = tables.table(race.data, name)
    stream = Stream(run.frame, run.labels, run.labels, ())
    ours, peers = partial(race.timed, "frame", race.written(stream)), {"LightGBM": lambda: retrained(stream).seconds}
    yield race.line(f"{name}, a frame of {len(stream):,} rows", ours, peers)


def dated(race: Race, name: str) -> Iterator[Line]:
    file, _, column, _ = days.TABLES[name]
    run = days.table(race.data, name).run
    times = pl.read_csv(race.data / file, columns=[column], try_parse_dates=True).to_series()
    stream = Stream(run.frame.with_columns(time=times), run.labels, run.labels, ())
    what = f"{name}, a frame of {len(stream):,} rows with their times"
    yield race.line(what, partial(race.timed, "frame", race.written(stream)), {})


def longest(race: Race) -> Iterator[Line]:
    """It warms up on the same rows, since a kernel is loaded when it is first needed."""
    run = days.table(race.data, "hotel").run
    path = race.written(Stream(run.frame, run.labels, run.labels, ()))
    yield race.line("dicts of hotel: the longest `learn_one`", partial(race.timed, "longest", path, warm_up=path), {})


def width(race: Race) -> Iterator[Line]:
    for count in WIDTHS:
        path = race.written(as_numbers(datasets.random_dnf(WIDE_ROWS, concepts=1, attributes=count)))
        yield race.line(f"{WIDE_ROWS:,} rows of {count:,} numeric columns", partial(race.timed, "frame", path), {})


def compiling(race: Race) -> Iterator[Line]:
    def first_run(python: Python) -> float:
        with tempfile.TemporaryDirectory() as empty:
            return python.once(*learning(race.warm_up), NUMBA_CACHE_DIR=empty).clock

    rows = pl.read_parquet(race.warm_up).height
    yield race.line(f"the first run, which compiles, on {rows:,} rows", first_run, {})


def size(race: Race) -> Iterator[Line]:
    def megabytes(path: Path, python: Python) -> float:
        saved = race.scratch / "model.json"
        saved.unlink(missing_ok=True)
        python.once(*learning(path, "--save", saved))
        return saved.stat().st_size / 1e6

    for numeric in False, True:
        what, stream = _long(min(race.rows, FIRST_ROWS), numeric)
        path = race.written(stream)
        yield [Figure(SIZE, what, name, rounded(megabytes(path, python))) for name, python in race.pythons.items()]


PARTS = {
    "frame": frame,
    "numeric": partial(frame, numeric=True),
    "file": file,
    "dicts": dicts,
    "numeric-dicts": partial(dicts, numeric=True),
    "flights": partial(real, name="flights"),
    "dated-flights": partial(dated, name="flights"),
    "rain": partial(dated, name="rain"),
    "hotel": partial(dated, name="hotel"),
    "longest": longest,
    "weather": partial(real, name="weather"),
    "width": width,
    "compiling": compiling,
    "size": size,
}


def main() -> None:
    parser = new_parser(__doc__, data=True)
    parser.add_argument("--rows", type=int, default=1_000_000, help="a multiple of 20,000")
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--only", choices=PARTS, nargs="+", default=PARTS)
    add_beside(parser)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        race = Race(arguments.data, Path(scratch), checkouts(arguments.beside), arguments.rows, arguments.rounds)
        publish((figure for part in arguments.only for line in PARTS[part](race) for figure in line), arguments.write)


if __name__ == "__main__":
    main()
