"""Make the files in `fixtures/`. Run it only with release d92671c installed, and not this checkout.

They stand for files that users hold, so never remake or delete one. `expected.json.gz` holds what the release said.
"""

import gzip
import json
import pickle
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl

from stagger_sym import KeyedModels, PaperStagger, Stagger, learn_by_key, load
from tests.released import make_fixtures as first
from tests.released.make_fixtures import FOLLOWING_ROWS, fields, go_on, with_shops

FIXTURES = Path(__file__).with_name("fixtures")
BERLIN = ZoneInfo("Europe/Berlin")
CLAIMS_A_DAY = 100
PERIODS = "2025-03", "2025-05-20..2025-06-10"

NIGHTLY_JOB = (
    "learn exports --target label --time placed --sort --calendar --ignore clerk --skip auto --save model.json "
    "--events events.jsonl --predictions predictions.csv --fail-on-change --json"
)
# The rows that the folder holds on the first night, and on the second, whose run is stopped.
NIGHTS = 2000, 10_000
LATE_LABELS = range(1900, 2000)


def claims():
    """A risk in which each day shares a shock. The north's rate rises at row 7,000, and everyone's at row 14,200."""
    rows, random = 16_000 + FOLLOWING_ROWS, np.random.default_rng(4)
    row = np.arange(rows)
    region = random.choice(["north", "south", "east", "west"], rows)
    age = random.integers(18, 80, rows)
    cover = random.choice(["basic", "full"], rows)
    shocks = random.normal(0, 0.2, rows // CLAIMS_A_DAY).repeat(CLAIMS_A_DAY)
    log_odds = -1.9 + 0.9 * (age < 30) + 0.6 * (cover == "full") + shocks
    log_odds += 1.6 * (region == "north") * (row >= 7000)
    log_odds += 2.2 * (row // (2 * CLAIMS_A_DAY) == 20)
    log_odds += 1.4 * (row >= 14_200)
    label = np.where(random.random(rows) < 1 / (1 + np.exp(-log_odds)), "yes", "no")
    return pl.DataFrame({"region": region, "age": age, "cover": cover, "label": label})


def stream(name):
    """The stored rows that were learned, and those that follow."""
    if name != "claims":
        return first.stream(name)
    table = pl.read_parquet(FIXTURES / "claims.parquet")
    return table[:-FOLLOWING_ROWS], table[-FOLLOWING_ROWS:]


def times(start, stop, zone=None, per_day=CLAIMS_A_DAY):
    """Those of rows that come evenly from the start of 2025."""
    instants = (datetime(2025, 1, 1, tzinfo=UTC) + row * timedelta(days=1) / per_day for row in range(start, stop))
    return [instant.astimezone(zone) if zone else instant.replace(tzinfo=None) for instant in instants]


def with_ids(table, start=0):
    row = start + pl.int_range(pl.len())
    return table.with_columns(email=pl.format("user{}@example.test", row), account=700_000_001 + row)


def write_exports(folder, rows):
    """A part for each thousand rows, with offsets in its times. The latest labels of the first night come late."""
    table = pl.concat(stream("parcels"))[:rows]
    placed = [moment.isoformat() for moment in times(0, rows, BERLIN, per_day=48)]
    table = with_ids(table).with_columns(placed=pl.Series(placed), clerk=pl.int_range(pl.len()) % 7)
    if rows == NIGHTS[0]:
        table = table.with_columns(table["label"].scatter(list(LATE_LABELS), None))
    (folder / "exports").mkdir(exist_ok=True)
    for number, part in enumerate(table.iter_slices(1000)):
        part.reverse().write_csv(folder / "exports" / f"part-{number}.csv")


def describe_change(change):
    def period(one):
        return one and fields(one, "start stop counts exact")

    dates = {name: str(getattr(change, name)) for name in ("onset_time", "until_time", "detected_time")}
    return {
        **first.describe_change(change),
        **fields(change, "id until pace effect rate_before rate_after"),
        **dates,
        "moved": None if change.moved is None else str(change.moved),
        "periods": [period(change.period_before), period(change.period_after)],
    }


def describe_segment(segment):
    return {"expr": str(segment.expr), **fields(segment, "share rate interval rate_elsewhere")}


def describe_comparison(comparison):
    return {"slices": list(map(str, comparison.slices)), **fields(comparison, "periods rows rates from_inputs exact")}


def describe_events(history):
    return [[event.number, event.kind, event.row, describe_change(event.change)] for event in history.events]


def describe(model):
    """What the public interface says of a model."""
    return first.describe(model) | {
        "changes": list(map(describe_change, model.changes)),
        "events": describe_events(model.history),
        "segments": list(map(describe_segment, model.segments)),
    }


def save(name, item, *, pickled=False):
    item.save(FIXTURES / f"{name}.json")
    if pickled:
        save_pickle(name, item)


def save_pickle(name, item):
    (FIXTURES / f"{name}.pickle").write_bytes(pickle.dumps(item))


def said_of(model, following):
    return {"model": describe(model), **go_on(model, following)}


def make_long():
    """Dated in a zone, with thinned rows, and with changes that the scan may still revise."""
    (learned, following), model = stream("claims"), Stagger(memory=8192)
    model.test_then_train(learned.drop("label"), learned["label"], time=times(0, len(learned), BERLIN))
    save("long", model, pickled=True)
    model.save(FIXTURES / "no-rows.json", rows=False)
    yield "no-rows", said_of(load(FIXTURES / "no-rows.json"), following)
    results = {"comparison": model.compare(*PERIODS), **fields(model, "concept changes segments history lineage")}
    save_pickle("results", results)
    yield "comparison", describe_comparison(results["comparison"])
    yield "weighed", model.weigh("region is north").counts
    yield "long", said_of(model, following)


def make_sharp():
    """From a given rule, and saved amid errors that it has not yet explained. Two of its columns are set aside."""
    parcels, model = with_ids(stream("parcels")[0]), Stagger(rule="carrier is road")
    model.test_then_train(parcels[:4620].drop("label"), parcels[:4620]["label"], time=times(0, 4620))
    save("sharp", model)
    yield "sharp", said_of(model, parcels[4620:6620])


def make_paper():
    """Its times are text with offsets."""
    (learned, following), model = stream("shapes"), PaperStagger(**first.PAPER_SETTINGS)
    written = [moment.isoformat() for moment in times(0, len(learned), BERLIN, per_day=4)]
    model.test_then_train(learned.drop("label"), learned["label"], time=written)
    save("paper", model, pickled=True)
    yield "paper", said_of(model, following)


def make_keyed():
    learned, following = stream("parcels")
    dated = with_shops(learned[-2000:]).with_columns(at=pl.Series(times(0, 2000)))
    models = learn_by_key(dated, "label", "shop", time="at", models=KeyedModels(Stagger(max_literals=6)))
    save("keyed", models, pickled=True)
    for key, model in models.items():
        yield key, said_of(model, with_shops(following).filter(shop=key).drop("shop"))


def make_classifiers():
    from stagger_sym.integrations import river, sklearn

    learned, following = stream("shapes")
    online = river.StaggerClassifier(nominal=["size"])
    online.learn_many(learned.drop("label"), learned["label"])
    batch = sklearn.StaggerClassifier().fit(learned.drop("label"), learned["label"])
    for library, classifier, model in ("river", online, online.model), ("sklearn", batch, batch.model_):
        save_pickle(library, classifier)
        yield library, said_of(model, following)


def start_job(folder, *flags):
    command = [sys.executable, "-P", "-m", "stagger_sym", *NIGHTLY_JOB.split(), *flags]
    return subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE)


def make_nightly_job():
    """The second night is stopped amid its sorted rows, after a drift that no exit status has told of."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_exports(folder, NIGHTS[0])
        start_job(folder).communicate()
        write_exports(folder, NIGHTS[1])
        size = (folder / "predictions.csv").stat().st_size
        job = start_job(folder, "--resume", "model.json")
        while (folder / "predictions.csv").stat().st_size <= size:
            time.sleep(0.001)
        job.send_signal(signal.SIGTERM)
        job.communicate()
        (FIXTURES / "nightly").mkdir()
        for file in "model.json", "events.jsonl", "predictions.csv":
            shutil.copy(folder / file, FIXTURES / "nightly")
        stopped = describe(load(folder / "model.json"))
        job = start_job(folder, "--resume", "model.json")
        printed = json.loads(job.communicate()[0])
        yield "nightly", {"model": stopped, "status": job.returncode, "printed": printed}


def main():
    from stagger_sym._files.codec import ENGINE

    if ENGINE != "7740637ecbefb78a":
        sys.exit("this is not release d92671c")
    FIXTURES.mkdir()
    claims().write_parquet(FIXTURES / "claims.parquet", compression_level=19)
    makers = make_long, make_sharp, make_paper, make_keyed, make_classifiers, make_nightly_job
    expected = {name: said for make in makers for name, said in make()}
    (FIXTURES / "expected.json.gz").write_bytes(gzip.compress(json.dumps(expected).encode(), mtime=0))


if __name__ == "__main__":
    main()
