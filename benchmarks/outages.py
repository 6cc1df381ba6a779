"""How often the suspects of `compare` hold the cause of a real outage: python benchmarks/outages.py DATA"""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from page import Figure, Table, new_parser, publish
from sympy.logic.boolalg import Boolean

from stagger_sym import condition
from stagger_sym._learners.comparison import compare, encoded

RANKED = Table("outages")
ATTRIBUTES = ["cdn", "bitrate", "p2p", "device", "isp", "platform", "gameid"]
SECONDS_BEFORE = 300


def as_condition(cause: dict[str, object]) -> Boolean:
    return condition(" and ".join(f"{name} = '{value}'" for name, value in cause.items()))


def rank_of_cause(counts: pl.DataFrame, minute: int, causes: list[Boolean]) -> float:
    """From 1. A suspect counts only if it has just the conditions of a cause."""
    counts = counts.filter(pl.col("minute").is_between(minute - SECONDS_BEFORE, minute)).sort("minute")
    both = counts[np.arange(len(counts)).repeat(2)]
    positive = np.arange(len(both)) % 2 == 0
    weights = np.where(positive, both["stalled"], both["viewers"] - both["stalled"]).astype(float)
    both = both.filter(weights > 0)
    schema, kept = encoded(both.select(ATTRIBUTES), positive[weights > 0], weights[weights > 0])
    is_outage = (both["minute"] == minute).to_numpy()
    suspects = compare(schema, kept, ~is_outage, is_outage, ("before", "outage"), has_dates=False).suspects
    return next((rank for rank, suspect in enumerate(suspects, 1) if suspect.where in causes), np.inf)


def figures(data: Path) -> Iterator[Figure]:
    counts = pl.read_csv(data / "robustspot-counts.csv.gz", schema_overrides=dict.fromkeys(ATTRIBUTES, pl.String))
    truth = pl.read_csv(data / "robustspot-truth.csv")
    ranks = np.array(
        [
            rank_of_cause(counts.filter(case=case), minute, list(map(as_condition, json.loads(causes))))
            for case, minute, causes in truth.select("case", "anomaly_minute", "causes").rows()
        ]
    )
    is_odd = truth["case"].to_numpy() % 2 == 1
    for name, own in {"all": ranks, "odd cases, tuned on": ranks[is_odd], "even cases": ranks[~is_odd]}.items():
        yield Figure(RANKED, name, "cases", str(len(own)))
        for most in 1, 3, 5:
            yield Figure(RANKED, name, f"in the first {most}", f"{(own <= most).mean():.0%}")


def main() -> None:
    arguments = new_parser(__doc__, data=True).parse_args()
    publish(figures(arguments.data), arguments.write)


if __name__ == "__main__":
    main()
