"""Monitor a model night by night, from a log of its predictions and a file of labels that come days later.

The data is made up. From 1 February the model is wrong far more often on orders from the app.
"""

import subprocess
import sys
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl

START, DAYS, ORDERS_A_DAY = datetime(2025, 1, 1), 48, 300

random = np.random.default_rng(0)
count = DAYS * ORDERS_A_DAY
placed = np.datetime64(START, "us") + (np.arange(count) * 86_400 // ORDERS_A_DAY).astype("m8[s]")
channel = random.choice(["web", "shop", "app"], count, p=[0.5, 0.3, 0.2])
is_broken = (channel == "app") & (placed >= np.datetime64("2025-02-01"))
is_wrong = random.random(count) < np.where(is_broken, 0.45, 0.1)
predicted = random.choice(["kept", "returned"], count, p=[0.8, 0.2])
actual = np.where(is_wrong == (predicted == "kept"), "returned", "kept")
# Bad news is slower than good.
known = placed + np.where(actual == "returned", random.integers(48, 110, count), 24).astype("m8[h]")
orders = pl.DataFrame({"placed": placed, "channel": channel, "predicted": predicted, "actual": actual, "known": known})
orders = orders.with_row_index("order")

JOB = [sys.executable, "-m", "stagger_sym", "learn", "log", "--labels", "labels.csv", "--id", "order", "--wait", "5d"]
JOB += ["--label", "predicted <> actual", "--time", "placed", "--skip", "auto", "--save", "monitor.json"]
JOB += ["--events", "events.jsonl", "--alert", "rise > 0.05"]

Path("log").mkdir(exist_ok=True)
last_night = START
for night in (START + timedelta(days) for days in (34, 44, 48)):
    new = orders.filter(pl.col("placed").is_between(last_night, night, closed="left"))
    new.select("order", "placed", "channel", "predicted").write_csv(f"log/{night:%F}.csv")
    orders.filter(pl.col("known") < night).sort("known").select("order", "actual").write_csv("labels.csv")
    last_night = night

    resume = ["--resume", "monitor.json"] if Path("monitor.json").exists() else []
    done = subprocess.run([*JOB, *resume], capture_output=True, encoding="utf-8", check=False)
    if done.returncode not in (0, 3):
        sys.exit(done.stderr)
    print(f"{night:%F}:", done.stdout.split("\n\n")[0] if done.returncode == 3 else "no alert")
