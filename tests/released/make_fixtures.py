"""Make the files in `fixtures/`. Run it only with release ac87049 installed, and not this checkout.

They stand for files that users hold, so never remake or delete one. The rows are stored beside them, since NumPy does
not promise the same draws for ever. `expected.json.gz` holds what the release said of each model.
"""

import gzip
import json
import pickle
import subprocess
import sys
import tempfile
from datetime import datetime
from pathlib import Path

import numpy as np
import polars as pl

import stagger_sym
from stagger_sym import KeyedModels, PaperStagger, Stagger, learn_by_key, load

FIXTURES = Path(__file__).with_name("fixtures")
# Each stream ends with this many rows that no saved model has learned.
FOLLOWING_ROWS = 2000
PROBED_ROWS = 200

PAPER_SETTINGS = {"initial_count": 2, "establish_threshold": 3.5, "asymptote": 0.05, "both_operators": False}
# The name of a file, its stream, its class and its settings.
MODELS = {
    "long": ("parcels", Stagger, {}),
    "risk": ("loans", Stagger, {"positive": "default", "nominal": ["branch"], "max_literals": 12}),
    "short": ("shapes", Stagger, {"max_literals": 2}),
    "paper": ("shapes", PaperStagger, PAPER_SETTINGS),
}


def parcels():
    """Sharp rules: noise at row 1,500, drift at 3,000, noise at 4,500, recurrence at 6,000, and drift at 8,500."""
    rows, random = 10_000 + FOLLOWING_ROWS, np.random.default_rng(1)
    row, weight = np.arange(rows), random.uniform(1, 40, rows).round(1)
    carrier, region = random.choice(["air", "rail", "road"], rows), random.choice(["north", "south", "east"], rows)
    fragile = random.random(rows) < 0.4
    heavy = (carrier == "road") & (weight > 20)
    late = np.select(
        [row < 3000, row < 6000, row < 8500], [heavy, heavy | (region == "north"), heavy], fragile & (carrier != "air")
    )
    noise = np.select([row // 150 == 10, (row // 150 == 30) & late], [0.4, 0.5], 0.03)
    columns = {"carrier": carrier, "region": region, "weight": weight, "fragile": fragile}
    return pl.DataFrame(columns | {"label": np.where(late ^ (random.random(rows) < noise), "yes", "no")})


def loans():
    """No sharp rule: a smooth risk with interactions, and gaps."""
    rows, random = 6000 + FOLLOWING_ROWS, np.random.default_rng(2)
    age, debt = random.integers(18, 80, rows), random.beta(2, 4, rows).round(2)
    income, branch = random.lognormal(3.6, 0.5, rows).round(), random.choice([110, 120, 230, 240, 350, 470], rows)
    home, purpose = random.choice(["own", "rent", "family"], rows), random.choice(["car", "study", "shop", "tax"], rows)
    log_odds = -2.4 + 3 * debt - 0.9 * (np.log(income) - 3.6) + ((age - 50) / 30) ** 2 * 0.6 + 0.5 * (branch == 230)
    log_odds += 2 * debt * (home == "rent") + 0.9 * (purpose == "shop") * (age < 35) - 0.6 * (home == "own")
    label = np.where(random.random(rows) < 1 / (1 + np.exp(-log_odds)), "default", "repaid")
    columns = {"age": age, "debt": debt, "income": income, "branch": branch, "home": home, "purpose": purpose}
    return pl.DataFrame(columns | {"label": label}).with_columns(
        pl.when(pl.Series(random.random(rows) > 0.08)).then(name) for name in ("income", "home")
    )


def shapes():
    """Shorter than the window. The rule changes at row 450, and again 600 rows after the models are saved."""
    rows, random = 900 + FOLLOWING_ROWS, np.random.default_rng(3)
    row, size = np.arange(rows), random.choice(["small", "medium", "large"], rows)
    color, shape = random.choice(["red", "green", "blue"], rows), random.choice(["square", "circle", "oval"], rows)
    rules = [(size == "small") & (color == "red"), (color == "green") | (shape == "circle")]
    label = np.select([row < 450, row < 1500], rules, size != "small") ^ (random.random(rows) < 0.03)
    return pl.DataFrame({"size": size, "color": color, "shape": shape, "label": label})


def stream(name):
    """The stored rows that were learned, and those that follow."""
    table = pl.read_parquet(FIXTURES / f"{name}.parquet")
    return table[:-FOLLOWING_ROWS], table[-FOLLOWING_ROWS:]


def with_shops(table):
    return table.with_columns(shop=pl.format("shop {}", pl.int_range(pl.len()) % 2))


def write_orders(path, rows):
    """The first parcels as a CSV file, with a time and a column to ignore."""
    placed = datetime(2025, 1, 1) + pl.duration(hours=pl.int_range(pl.len()))
    table = pl.concat(stream("parcels"))[:rows].with_columns(placed=placed, clerk=pl.int_range(pl.len()) % 7)
    table.write_csv(path, datetime_format="%Y-%m-%d %H:%M")


def fields(item, names):
    return {name: getattr(item, name) for name in names.split()}


def describe_node(node):
    return node and [str(node.expr), node.born]


def describe_concept(concept):
    return {"words": str(concept), "expr": str(concept.expr), **fields(concept, "found counts")}


def describe_change(change):
    return {
        **fields(change, "kind noise onset onset_range detected evidence old_rule_since disagreements recurs_from"),
        "before": describe_concept(change.before),
        "after": describe_concept(change.after),
        "examples": [fields(row, "row values positive matched_before matched_after") for row in change.examples],
    }


def describe_characterization(item):
    sponsors = list(map(describe_node, item.sponsors))
    return {"node": describe_node(item.node), "sponsors": sponsors, **fields(item, "status counts operator")}


def describe_explanation(explanation):
    factors = [[str(factor.expr), factor.matched, factor.factor] for factor in explanation.factors]
    return {"factors": factors, **fields(explanation, "prior_odds probability")}


def describe_history(history):
    moves = [
        [move.row, move.kind, str(move.expr), move.operator, move.error, list(map(describe_node, move.sponsors))]
        for move in history.moves
    ]
    snapshots = [
        [shot.row, describe_node(shot.concept), list(map(describe_characterization, shot.characterizations))]
        for shot in history.snapshots
    ]
    return {"moves": moves, "snapshots": snapshots, **fields(history, "moves_dropped changes_dropped")}


def describe_lineage(graph):
    nodes = [
        [*describe_node(node), data["status"], data["operator"], data["error"]] for node, data in graph.nodes.items()
    ]
    return {"nodes": sorted(nodes), "edges": sorted(list(map(describe_node, edge)) for edge in graph.edges)}


def describe(model):
    """What the public interface says of a model."""
    return {
        "class": type(model).__name__,
        "rows": model.rows,
        "labels": list(model.predict_proba_one({})),
        "rule": describe_concept(model.concept),
        "characterizations": list(map(describe_characterization, model.characterizations)),
        "changes": list(map(describe_change, model.changes)),
        "history": describe_history(model.history),
        "lineage": describe_lineage(model.lineage),
    }


def go_on(model, table):
    """Predict the first of these rows as the model stands, then learn them all."""
    rows, (_, positive) = table.drop("label"), model.predict_proba_one({})
    unlearned = [model.predict_proba_one(row)[positive] for row in rows[:PROBED_ROWS].iter_rows(named=True)]
    predictions = model.test_then_train(rows, table["label"])
    of_the_label = np.where(table["label"] == positive, predictions, 1 - predictions)
    return {"unlearned": unlearned, "predictions": predictions.tolist(), "log_loss": -np.log(of_the_label).mean()}


def save_pickle(name, item):
    (FIXTURES / f"{name}.pickle").write_bytes(pickle.dumps(item))


def make_models():
    for name, (source, model_class, settings) in MODELS.items():
        (learned, following), model = stream(source), model_class(**settings)
        model.test_then_train(learned.drop("label"), learned["label"])
        model.save(FIXTURES / f"{name}.json")
        if name in ("long", "paper"):
            save_pickle(name, model)
        yield name, {"settings": settings, "model": describe(model), **go_on(model, following)}


def make_results():
    model = load(FIXTURES / "long.json")
    explanation = model.explain_one({"carrier": "road", "region": "east", "weight": 30.0, "fragile": True})
    results = {"explanation": explanation, **fields(model, "concept changes characterizations history lineage")}
    save_pickle("results", results)
    yield "explanation", describe_explanation(explanation)


def make_keyed():
    learned, following = (with_shops(part[-2000:]) for part in stream("parcels"))
    models = learn_by_key(learned, "label", "shop", models=KeyedModels(Stagger(max_literals=6)))
    models.save(FIXTURES / "keyed.json")
    save_pickle("keyed", models)
    for key, model in models.items():
        yield key, {"model": describe(model), **go_on(model, following.filter(shop=key).drop("shop"))}


def make_classifiers():
    from stagger_sym.integrations import river, sklearn

    learned, following = stream("shapes")
    for name, learner, options in ("default", Stagger, {"max_literals": 6}), ("paper", PaperStagger, None):
        online = river.StaggerClassifier(learner=learner, options=options)
        for row in learned.iter_rows(named=True):
            label = row.pop("label")
            online.learn_one(row, label)
        batch = sklearn.StaggerClassifier(learner=learner, options=options).fit(learned.drop("label"), learned["label"])
        for library, classifier, model in ("river", online, online.model), ("sklearn", batch, batch.model_):
            save_pickle(f"{library}-{name}", classifier)
            yield f"{library}-{name}", {"model": describe(model), **go_on(model, following)}


def make_timed():
    """Saved by the command line, so it knows its target, its time column and how far it read."""
    flags = ["--target", "label", "--time", "placed", "--ignore", "clerk", "--json", "--save", FIXTURES / "timed.json"]
    with tempfile.TemporaryDirectory() as folder:
        write_orders(Path(folder, "orders.csv"), 4000)
        command = [sys.executable, "-m", "stagger_sym", "learn", "orders.csv", *flags]
        printed = json.loads(subprocess.check_output(command, cwd=folder))
    model = load(FIXTURES / "timed.json")
    yield "timed", {"printed": printed, "model": describe(model), **go_on(model, stream("parcels")[0][4000:6000])}


def main():
    if not Path(stagger_sym.__file__).with_name("_runs").is_dir():
        sys.exit("this is not release ac87049")
    FIXTURES.mkdir()
    for make in parcels, loans, shapes:
        make().write_parquet(FIXTURES / f"{make.__name__}.parquet", compression_level=19)
    makers = make_models, make_results, make_keyed, make_classifiers, make_timed
    expected = {name: said for make in makers for name, said in make()}
    (FIXTURES / "expected.json.gz").write_bytes(gzip.compress(json.dumps(expected).encode(), mtime=0))


if __name__ == "__main__":
    main()
