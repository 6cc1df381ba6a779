"""How soon baseball's changes of rules are told: python benchmarks/baseball.py DATA"""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
import tables
from page import Figure, Table, new_parser, publish

from stagger_sym import Change, Stagger, StaggerWarning

ON_RECORD = Table("change of rules")
# The others are outcomes of the game.
COLUMNS = ["team", "opponent", "side", "team_league", "home_league", "park", "weekday", "day_night", "doubleheader"]
NEAR_ROWS = 600


class RuleChange(NamedTuple):
    name: str
    label: str
    season: int  # it came with this one's first game
    where: pl.Expr


NATIONAL_PARKS = pl.col("home_league") == "NL"
DOUBLEHEADERS = pl.col("doubleheader") == "yes"
RULE_CHANGES = [
    RuleChange("2020: a designated hitter in National League parks", "sac_bunt", 2020, NATIONAL_PARKS),
    RuleChange("2021: none again", "sac_bunt", 2021, NATIONAL_PARKS),
    RuleChange("2022: one for good", "sac_bunt", 2022, NATIONAL_PARKS),
    RuleChange("2020: seven innings in doubleheaders", "short_game", 2020, DOUBLEHEADERS),
    RuleChange("2022: nine again", "short_game", 2022, DOUBLEHEADERS),
    RuleChange("2023: the pitch clock", "over_3h", 2023, pl.col("date").is_not_null()),
]


def rows_until_told(model: Stagger, games: pl.DataFrame, rule_change: RuleChange) -> int | None:
    """As a lasting change, dated closely and with the right rows."""
    onset = int((games["date"].dt.year() < rule_change.season).sum())
    truth = tables.Run(games, np.zeros(0), games.select(rule_change.where).to_series().to_numpy(), onset)

    def is_right(change: Change) -> bool:
        if change.kind == "noise" or abs(change.onset - onset) > NEAR_ROWS:
            return False
        return tables.overlap(change.affects(games), truth) > tables.NAMED_OVERLAP

    told = (event for event in model.history.events if event.kind != "withdrawn" and event.row >= onset)
    return next((event.row - onset for event in told if is_right(event.change)), None)


def figures(data: Path) -> Iterator[Figure]:
    games = pl.read_csv(data / "mlb-team-games.csv.gz", null_values="?", try_parse_dates=True)
    models: dict[str, Stagger] = {}
    for rule_change in RULE_CHANGES:
        label = rule_change.label
        if label not in models:
            models[label] = Stagger()
            models[label].test_then_train(games[COLUMNS], games[label], time=games["date"])
        rows = rows_until_told(models[label], games, rule_change)
        yield Figure(ON_RECORD, rule_change.name, "label", f"`{label}`")
        yield Figure(ON_RECORD, rule_change.name, "rows until told", "never" if rows is None else f"{rows:,}")


def main() -> None:
    arguments = new_parser(__doc__, data=True).parse_args()
    warnings.simplefilter("ignore", StaggerWarning)
    publish(figures(arguments.data), arguments.write)


if __name__ == "__main__":
    main()
