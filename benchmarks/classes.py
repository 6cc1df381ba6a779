"""More than two classes, beside MOA: python benchmarks/classes.py DATA [--only ours cost alerts moa srp]"""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from learners.outcome import SUREST
from page import Figure, Table, new_parser, publish, rounded
from processes import Python, add_beside, checkouts

from stagger_sym import MulticlassStagger

ACCURACY = Table("classes: accuracy, %", max)
LOG_LOSS = Table("classes: log loss", min)
COST = Table("incidents")
ALERTS = Table("shuffled")
# The columns that tell the time or are known only later. The label is the last of the others.
TABLES = {
    "arabic-digits": (),
    "keystroke": (),
    "shelter": ("time",),
    "posture": (),
    "incidents": ("opened", "resolved", "closed", "hours_to_resolve", "reassigned", "missed_sla"),
}
PEERS = "moa", "srp"
MOST_ROWS = 30_000
UNSCORED = 1 / 40
SHUFFLES = 8
# Each prints what it has added to the process's peak memory, in kilobytes, and its processor time.
PROGRAM = """
import resource, sys, time, polars, stagger_sym
table = polars.read_parquet(sys.argv[1])
frame, labels = table[:, :-1], table[:, -1]
stagger_sym.Stagger().test_then_train(frame[:3000], labels[:3000] == labels.mode()[0])
peak, start = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.process_time()
{}
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - peak, time.process_time() - start)
"""
TOGETHER = "stagger_sym.MulticlassStagger().test_then_train(frame, labels)"
APART = """models = {label: stagger_sym.Stagger() for label in labels.unique()}
for label, model in models.items(): model.test_then_train(frame, labels == label)"""


def table(data: Path, name: str) -> pl.DataFrame:
    read = pl.read_csv(data / f"{name}.csv.gz", null_values="?", infer_schema_length=None).drop(TABLES[name])
    label = read.columns[-1]
    return read.drop_nulls(label).with_columns(pl.col(label).cast(pl.String))[:MOST_ROWS]


def coded(labels: pl.Series) -> np.ndarray:
    """In the order in which the classes first come."""
    return labels.cast(pl.Enum(labels.unique(maintain_order=True))).to_physical().to_numpy()


def scores(chances: np.ndarray, codes: np.ndarray) -> tuple[float, float]:
    scored = np.arange(int(UNSCORED * len(codes)), len(codes))
    accuracy = (chances.argmax(axis=1) == codes)[scored].mean()
    return 100 * accuracy, -np.log(chances[scored, codes[scored]].clip(SUREST)).mean()


def best_of(name: str, column: str, runs: list[np.ndarray], codes: np.ndarray) -> Iterator[Figure]:
    accuracies, losses = zip(*(scores(chances, codes) for chances in runs), strict=True)
    yield Figure(ACCURACY, name, column, f"{max(accuracies):.1f}")
    yield Figure(LOG_LOSS, name, column, f"{min(losses):.3f}")


def ours(data: Path) -> Iterator[Figure]:
    for name in TABLES:
        rows = table(data, name)
        chances = MulticlassStagger().test_then_train(rows[:, :-1], rows[:, -1])
        yield from best_of(name, "MulticlassStagger", [chances], coded(rows[:, -1]))


def peer(data: Path, key: str, names: list[str]) -> Iterator[Figure]:
    from learners import LEARNERS, from_moa  # it starts Java

    forest = partial(from_moa.AdaptiveRandomForestClassifier, ensemble_size=30)
    learner = forest if key == "moa" else from_moa.StreamingRandomPatches
    for name in names:
        rows = table(data, name)
        codes = coded(rows[:, -1])
        run = partial(from_moa.by_class, learner, rows[:, :-1], codes, int(codes.max()) + 1)
        chances = [run(**setting).probabilities for setting in LEARNERS[key].settings]
        yield from best_of(name, LEARNERS[key].title, chances, codes)


def cost(data: Path, beside: str | None) -> Iterator[Figure]:
    programs = {"MulticlassStagger": (Python(), TOGETHER)}
    programs |= {f"one for each class: {title}": (python, APART) for title, python in checkouts(beside).items()}
    with tempfile.TemporaryDirectory() as scratch:
        table(data, "incidents").write_parquet(path := Path(scratch, "incidents.parquet"))
        for title, (python, learning) in programs.items():
            kilobytes, seconds = map(float, python.run("-c", PROGRAM.format(learning), path).printed.split())
            yield Figure(COST, title, "seconds", rounded(seconds))
            yield Figure(COST, title, "MB added", rounded(kilobytes / 1000))


def alerts(data: Path) -> Iterator[Figure]:
    for name in TABLES:
        rows = table(data, name)
        reports = 0
        for seed in range(SHUFFLES):
            shuffled = rows[np.random.default_rng(seed).permutation(len(rows))]
            model = MulticlassStagger()
            model.test_then_train(shuffled[:, :-1], shuffled[:, -1])
            reports += sum(event.kind == "reported" for event in model.history.events)
        yield Figure(ALERTS, name, "classes", str(len(model.classes)))
        yield Figure(ALERTS, name, f"reports in {SHUFFLES} runs", str(reports))


def main() -> None:
    parser = new_parser(__doc__, data=True)
    parser.add_argument("--only", nargs="+", choices=["ours", "cost", "alerts", *PEERS], default=["ours", "cost"])
    parser.add_argument(
        "--tables", nargs="+", choices=TABLES, default=list(TABLES), help="for the peers, which are slow"
    )
    add_beside(parser)
    arguments = parser.parse_args()
    data = arguments.data
    parts = {"ours": ours(data), "cost": cost(data, arguments.beside), "alerts": alerts(data)}
    parts |= {key: peer(data, key, arguments.tables) for key in PEERS}
    publish((figure for part in arguments.only for figure in parts[part]), arguments.write)


if __name__ == "__main__":
    main()
