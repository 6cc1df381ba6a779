"""Tickets for three teams. At some row, those about printers move to another."""

import numpy as np
import polars as pl

MOVED_AT = 3000


def tickets(rows=6000, moved_at=MOVED_AT, moved_to="ops", seed=0):
    random = np.random.default_rng(seed)
    topic = random.choice(["printer", "login", "network", "billing"], rows)
    team = np.select([topic == "network", topic == "billing"], ["ops", "sales"], "desk")
    team = np.where((topic == "printer") & (np.arange(rows) >= moved_at), moved_to, team)
    team = np.where(random.random(rows) < 0.3, random.choice(["desk", "ops", "sales"], rows), team)
    return pl.DataFrame({"topic": topic, "urgent": random.random(rows) < 0.2, "team": team})
