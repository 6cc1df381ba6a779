"""A program that follows the manual of release d92671c, and uses nothing that the manual does not show.

It imports nothing private and needs no other file, so it can be copied out and run under the release itself.
It allows new keys and new fields, and asks for answers only where the rule is sharp. What CHANGELOG.md tells users
to change is left out.
"""

import contextlib
import copy
import csv
import importlib.metadata
import io
import json
import math
import pickle
import signal
import sqlite3
import subprocess
import sys
from collections.abc import Mapping
from datetime import date, datetime
from unittest import mock

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
from sympy import Symbol, lambdify, symbols, true
from sympy.logic.boolalg import Boolean

import stagger_sym
from stagger_sym import (
    Change,
    Characterization,
    Comparison,
    Concept,
    Explanation,
    KeyedModels,
    Model,
    PaperStagger,
    Stagger,
    StaggerError,
    StaggerWarning,
    condition,
    datasets,
    implies,
    learn_by_key,
    load,
)

STREAM = datasets.classic(rows_per_concept=400)
# The rule changes from FIRST to SECOND at row 400.
FRAME, LABELS = STREAM.frame[:800], STREAM.labels[:800]
FIRST, SECOND = "color is red and size is small", "color is green or shape is circle"
YES, NO = {"size": "large", "color": "green", "shape": "square"}, {"size": "large", "color": "blue", "shape": "square"}
SALES = FRAME.with_columns(
    sold=np.where(LABELS, "yes", "no"),
    shop=pl.int_range(pl.len()) % 2,
    day=(datetime(2024, 1, 1) + pl.duration(days=pl.int_range(pl.len()))).dt.date(),
)
OPERATORS, ERRORS = {"AND", "OR", "NOT", None}, {"commission", "omission", None}
PICTURES = {"svg": b"<svg", "png": b"PNG", "pdf": b"%PDF", "dot": b"digraph", "graphml": b"<graphml"}


def assert_counts(counts):
    names = "confirming_positive", "infirming_positive", "infirming_negative", "confirming_negative"
    assert all(getattr(counts, name) >= 0 for name in names)


def assert_python_is_the_second_rule(source):
    names = {}
    exec(source, names)
    assert [names["matches"](row) for row in (YES, NO, {})] == [True, False, False]


def assert_sql_is_the_second_rule(predicate):
    with contextlib.closing(sqlite3.connect(":memory:")) as database:
        query = f"SELECT {predicate} FROM (SELECT :size AS size, :color AS color, :shape AS shape)"
        assert [database.execute(query, row).fetchone()[0] for row in (YES, NO, dict.fromkeys(NO))] == [1, 0, 0]


@pytest.fixture(scope="module", params=[Stagger, PaperStagger])
def learner(request):
    return request.param


@pytest.fixture(scope="module")
def model(learner):
    """Tests must not teach it more."""
    model = learner()
    model.test_then_train(frame=FRAME, labels=LABELS, time=SALES["day"])
    return model


@pytest.fixture(scope="module")
def cluster():
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(1, threads_per_worker=1, processes=False, protocol="tcp", **local) as cluster:
        yield cluster


class TestModels:
    def test_names(self, model):
        classes = "Change Characterization Comparison Concept Explanation KeyedModels Model PaperStagger Stagger"
        others = "StaggerError StaggerWarning condition implies learn_by_key load"
        assert {*classes.split(), *others.split()} <= set(stagger_sym.__all__)
        assert isinstance(model, Model)
        assert issubclass(StaggerError, ValueError)
        assert issubclass(StaggerWarning, Warning)

    def test_arguments(self, learner):
        own = {"max_literals": 1, "memory": 256, "rule": "code = 1"}
        if learner is PaperStagger:
            own = {"initial_count": 1, "establish_threshold": 4.0, "asymptote": 0.04, "backtrack_tolerance": 0.005}
            own["both_operators"] = False
        for model in learner("spam", ["code"]), learner(positive="spam", nominal=("code",), **own):
            for row in range(150):
                model.learn_one(x={"code": row % 3}, y="spam" if row % 3 == 1 else "ham")
            assert str(model.concept) == "code is 1"
            assert [model.predict_one(x={"code": code}) for code in range(3)] == ["ham", "spam", "ham"]
            assert set(model.predict_proba_one(x={"code": 1})) == {"ham", "spam"}

    @pytest.mark.parametrize(("yes", "no"), [(True, False), (1, 0), ("Yes", "No"), ("TRUE", "false")])
    def test_labels_that_need_no_naming(self, learner, yes, no):
        model = learner()
        assert model.predict_one(YES) is False
        for row, label in [(YES, yes), (NO, no)] * 20:
            model.learn_one(row, label)
        assert (model.predict_one(YES), model.predict_one(NO), model.rows) == (yes, no, 40)

    def test_predictions(self, model):
        assert (model.rows, model.predict_one(YES), model.predict_one(NO)) == (800, True, False)
        assert sum(model.predict_proba_one(YES).values()) == pytest.approx(1)
        for library in pl, pd:
            probabilities = model.predict_proba_many(frame=library.DataFrame([YES, NO]))
            assert isinstance(probabilities, np.ndarray)
            assert probabilities[0] > 0.5 > probabilities[1]
        gaps = [{"color": "green"} | gap for gap in ({}, {"shape": None}, {"shape": math.nan})]
        assert len({model.predict_proba_one(row)[True] for row in gaps}) == 1

    def test_frames(self, learner):
        model, frame = learner(), pd.DataFrame([YES, NO, YES])
        probabilities = model.test_then_train(frame, [True, None, True])
        assert (type(probabilities), probabilities.shape, model.rows) == (np.ndarray, (3,), 2)

    def test_bad_input_and_warnings(self, learner):
        model = learner()
        model.learn_one({"price": 3.5}, True)
        with pytest.raises(StaggerError):
            model.learn_one({"price": "dear"}, True)
        assert model.rows == 1
        with pytest.warns(StaggerWarning):
            model.test_then_train(FRAME.with_columns(id=pl.format("no. {}", pl.int_range(pl.len()))), LABELS)

    def test_files_and_copies(self, model, tmp_path):
        model.save(path=tmp_path / "model.json")
        saved = json.loads((tmp_path / "model.json").read_bytes())
        assert (saved["format"], type(saved["version"])) == ("stagger-sym model", int)
        assert saved["learner"] == ("paper" if isinstance(model, PaperStagger) else "default")
        for again in load(path=str(tmp_path / "model.json")), pickle.loads(pickle.dumps(model)), copy.deepcopy(model):
            assert (type(again), again.concept, again.changes) == (type(model), model.concept, model.changes)
            assert again.predict_proba_one(YES) == model.predict_proba_one(YES)
        (tmp_path / "other.json").write_text("{}")
        with pytest.raises(StaggerError, match="is damaged, or is not a stagger-sym model"):
            load(tmp_path / "other.json")
        (tmp_path / "newer.json").write_text(json.dumps(saved | {"version": 1000}))
        with pytest.raises(StaggerError, match="was saved by a newer stagger-sym"):
            load(tmp_path / "newer.json")
        with pytest.raises(OSError, match="absent"):
            load(tmp_path / "absent.json")

    def test_a_file_without_rows(self, model, tmp_path):
        model.save(tmp_path / "model.json", rows=False)
        again = load(tmp_path / "model.json")
        assert (str(again.concept), again.predict_one(YES)) == (SECOND, True)
        with pytest.raises(StaggerError):
            again.weigh(FIRST)

    def test_times(self, learner):
        for time in date(2024, 1, 31), datetime(2024, 1, 31, 13), "2024-01-31T13:45+01:00", 5:
            model = learner()
            model.learn_one(YES, True, time=time)
            model.learn_one(NO | {"at": time}, False, time="at")
            model.test_then_train(pl.DataFrame([YES, NO]), [True, False], time=time)
            assert model.rows == 4
        with pytest.raises(StaggerError):
            model.learn_one(YES, True, time=date(2024, 1, 31))
        with pytest.warns(StaggerWarning):
            model.learn_one(YES, True, time=4)

    def test_views(self, model, tmp_path):
        space = model.search_space()
        for ending, mark in PICTURES.items():
            space.save(path=tmp_path / f"space.{ending}")
            assert mark in (tmp_path / f"space.{ending}").read_bytes()
        model.save_report(path=tmp_path / "report.html")
        assert b"</html>" in (tmp_path / "report.html").read_bytes()
        assert all("green" in text for text in (space._repr_svg_(), model._repr_html_(), model.concept._repr_html_()))


class TestResults:
    def test_concept(self, model, learner):
        concept = model.concept
        assert isinstance(concept, Concept)
        assert isinstance(concept.expr, Boolean)
        assert (str(concept), concept.found, concept.matches(x=YES), concept.matches(NO)) == (SECOND, True, True, False)
        assert min(concept.precision, concept.recall, concept.accuracy) > 0.9
        assert concept.lift > 1
        assert_counts(concept.counts)
        assert_sql_is_the_second_rule(concept.to_sql())
        assert_python_is_the_second_rule(concept.to_python())
        assert learner().concept.found is False
        assert concept.matches(FRAME[400:]).tolist() == LABELS[400:].tolist()
        assert (concept.is_risk, type(concept.counted), type(concept.held_out)) == (False, range, bool)
        assert concept.rate_elsewhere < 0.1
        assert_sql_is_the_second_rule(concept.to_sql(dialect="sqlite"))
        assert all("green" in concept.to_sql(dialect=name) for name in ("duckdb", "postgres", "mysql", "snowflake"))
        assert concept.to_sympy().subs({"color": "green"}) == true
        assert lambdify(symbols("color shape"), concept.to_sympy())("red", "circle")

    def test_segments(self, model):
        segment = model.segments[0]
        inside = segment.matches(FRAME[400:])
        assert isinstance(segment.expr, Boolean)
        assert str(segment)
        assert segment.share == pytest.approx(inside.mean(), abs=0.05)
        assert segment.interval[0] <= segment.rate <= segment.interval[1]
        assert segment.rate_elsewhere == pytest.approx(LABELS[400:][~inside].mean(), abs=0.05)

    def test_change(self, model):
        assert isinstance(model.changes, list)
        change = model.changes[-1]
        assert isinstance(change, Change)
        assert (change.kind, change.noise, change.recurs_from) == ("drift", None, None)
        earliest, latest = change.onset_range
        assert earliest <= change.onset <= latest
        assert 370 < change.onset < 430
        assert change.onset <= change.detected < 800
        assert isinstance(change.evidence, float)
        assert (str(change.before), type(change.after)) == (FIRST, Concept)
        assert_counts(change.old_rule_since)
        assert change.disagreements >= len(change.examples) > 0
        assert "drift" in str(change)
        assert (type(change.id), change.moved, change.until, change.pace) == (int, None, None, "abrupt")
        assert (change.affects(YES), change.affects(NO), isinstance(change.where, Boolean)) == (True, False, True)
        assert (change.onset_time.date(), change.until_time) == (SALES["day"][change.onset], None)
        assert change.detected_time.date() == SALES["day"][change.detected]

    def test_a_change_of_rate(self):
        random, row = np.random.default_rng(0), np.arange(8000)
        frame = pl.DataFrame({"region": random.choice(["north", "south", "east"], 8000), "age": random.random(8000)})
        is_north, model = (frame["region"] == "north").to_numpy(), Stagger()
        model.test_then_train(frame, random.random(8000) < 0.2 + 0.45 * is_north * (row >= 4000))
        (change,) = [one for one in model.changes if one.kind == "drift"]
        assert change.moved == change.where == condition("region is north")
        assert change.affects(frame).tolist() == is_north.tolist()
        assert (change.rate_before, change.rate_after, change.effect) == pytest.approx((0.2, 0.65, 0.45), abs=0.06)
        for period in change.period_before, change.period_after:
            assert (period.start < period.stop, period.exact) == (True, True)
            assert period.rate_elsewhere == pytest.approx(0.2, abs=0.05)
            assert_counts(period.counts)
        assert model.concept.is_risk

    def test_events(self, model):
        events = model.history.events
        assert [event.number for event in events] == list(range(len(events)))
        assert {event.kind for event in events} <= {"reported", "revised", "withdrawn"}
        reported = next(event for event in events if event.change.id == model.changes[-1].id)
        assert (reported.kind, 400 <= reported.row < 800) == ("reported", True)

    def test_recurrence_and_noise(self):
        stream = datasets.recurring(rows_per_concept=600).with_noise(0.4, start=2000, stop=2120)
        model = Stagger()
        model.test_then_train(stream.frame[:2400], stream.labels[:2400])
        last = {change.kind: change for change in model.changes}
        assert set(last) == {"drift", "recurrence", "noise"}
        assert last["recurrence"].recurs_from < 600
        assert last["noise"].noise in ("systematic", "random")
        assert last["noise"].before.expr == last["noise"].after.expr

    def test_characterizations_and_lineage(self, model):
        assert isinstance(model.lineage, nx.DiGraph)
        assert nx.is_directed_acyclic_graph(model.lineage.copy())
        assert any(item.sponsors for item in model.characterizations)
        for item in model.characterizations:
            assert isinstance(item, Characterization)
            assert isinstance(item.expr, Boolean)
            assert item.node == (item.expr, item.born)
            assert set(model.lineage.predecessors(item.node)) == set(item.sponsors)
            assert item.status in ("trial", "established", "pruned", "retracted")
            assert item.operator in OPERATORS
            assert min(item.ls, item.ln) > 0
            assert_counts(item.counts)
        assert all(isinstance(expr, Boolean) and born >= 0 for expr, born in model.lineage)

    def test_history(self, model):
        history = model.history
        assert (history.moves_dropped, history.changes_dropped) == (0, 0)
        assert {"propose", "establish"} <= {move.kind for move in history.moves}
        for move in history.moves:
            assert 0 <= move.row <= 800
            assert isinstance(move.expr, Boolean)
            assert move.operator in OPERATORS
            assert move.error in ERRORS
            assert all(born <= move.row for _, born in move.sponsors)
        assert history.snapshots

    def test_explanation(self, model):
        explanation = model.explain_one(x=YES)
        assert isinstance(explanation, Explanation)
        odds = explanation.prior_odds * math.prod(factor.factor for factor in explanation.factors)
        assert odds / (1 + odds) == pytest.approx(explanation.probability)
        assert explanation.probability == pytest.approx(model.predict_proba_one(YES)[True])
        assert isinstance(explanation.factors[0].expr, Boolean)
        assert explanation.factors[0].matched in (True, False)
        assert "prior odds" in str(explanation)


class TestQuestions:
    def test_conditions(self):
        assert condition("hour >= 15 and origin in ('EWR', 'JFK')") == condition("origin is JFK or EWR and hour >= 15")
        assert condition("x between 3 and 5") == condition("3 <= x <= 5")
        assert condition('color == "red"') == condition("color is red") == condition("color = 'red'")
        assert condition("x is null") == condition("x is missing")
        assert [implies(Symbol("x") > 5, "x > 4"), implies("x >= 5", "x > 5")] == [True, False]

    def test_your_own_rule(self, model):
        weighed = model.weigh(rule="color is green")
        assert isinstance(weighed, Characterization)
        assert weighed.counts.confirming_positive == (LABELS & (FRAME["color"] == "green").to_numpy()).sum()
        assert "circle" in model.difference_from(rule="color is green")

    def test_looking_back(self, model, tmp_path):
        assert [str(model.concept_at(when)) for when in (100, "2024-06", "2026-01")] == [FIRST, FIRST, SECOND]
        model.search_space(row="2024-06").save(tmp_path / "june.dot")
        assert b"digraph" in (tmp_path / "june.dot").read_bytes()

    def test_comparing(self, model):
        for first, second in ("2024", "2025-03..2026-02"), (range(366), "rows 425..789"):
            comparison = model.compare(first=first, second=second)
            assert isinstance(comparison, Comparison)
            assert (comparison.rows, comparison.exact, len(comparison.periods)) == ((366, 365), True, 2)
            before, after = comparison.rates
            assert comparison.from_inputs + comparison.from_relation == pytest.approx(after - before)
            assert comparison.from_relation > comparison.margin > 0
            assert (len(comparison.set_aside), len(comparison.inputs) <= 3) == (0, True)
        one = comparison.slices[0]
        assert isinstance(one.where, Boolean)
        assert [len(pair) for pair in (one.shares, one.rates, one.rates_elsewhere, one.counts)] == [2] * 4


class TestStreams:
    def test_each_function(self):
        for name in "classic", "recurring", "paper_concepts", "random_dnf", "multiplexer":
            stream = getattr(datasets, name)(seed=1)
            assert isinstance(stream, datasets.Stream)
            assert len(stream.frame) == len(stream.labels) == len(stream.truth) == stream.phases[-1].stop
        assert len(datasets.classic(rows_per_concept=10, noise=0.1).frame) == 30

    def test_stream(self):
        assert next(iter(STREAM)) == (STREAM.frame.row(0, named=True), STREAM.labels[0])
        phase = STREAM.phases[1]
        assert (phase.start, phase.stop, phase.expr) == (400, 800, condition(SECOND))
        noisy = STREAM.with_noise(rate=1, start=400, stop=800, positives_only=True)
        assert noisy.labels.sum() == noisy.truth.sum() - noisy.truth[400:800].sum()


class TestKeys:
    def test_learning_saving_and_going_on(self, tmp_path):
        sales = SALES.drop("day")
        models = learn_by_key(data=sales[:400], target="sold", by="shop", models=KeyedModels(Stagger()))
        assert isinstance(models, Mapping)
        assert [(str(concept), keys) for concept, keys in models.shared_rules()] == [(FIRST, ["0", "1"])]
        models.save(path=tmp_path / "shops.json")
        saved = json.loads((tmp_path / "shops.json").read_bytes())
        assert (saved["format"], saved["keys"], len(saved["models"])) == ("stagger-sym models by key", ["0", "1"], 2)
        with pytest.raises(StaggerError, match=r"KeyedModels\.load"):
            load(tmp_path / "shops.json")
        (tmp_path / "parts").mkdir()
        sales[400:].write_csv(tmp_path / "parts" / "1.csv")
        for rest in pd.DataFrame(sales[400:].to_dict(as_series=False)), tmp_path / "parts", f"{tmp_path}/parts/1.csv":
            models = learn_by_key(rest, "sold", "shop", models=KeyedModels.load(path=tmp_path / "shops.json"))
            assert (len(models), models["0"].rows, str(models["1"].concept)) == (2, 400, SECOND)

    def test_times_and_a_file_without_rows(self, tmp_path):
        learn_by_key(SALES, "sold", "shop", time="day").save(tmp_path / "shops.json", rows=False)
        assert KeyedModels.load(tmp_path / "shops.json")["0"].changes[-1].onset_time.year == 2025

    def test_dask(self, cluster):
        for where in {"workers": 1}, {"scheduler": cluster.scheduler_address}:
            models = learn_by_key(SALES[:40].drop("day"), "sold", "shop", models=KeyedModels(PaperStagger()), **where)
            assert [model.rows for model in models.values()] == [20, 20]


class TestClassifiers:
    def test_river(self, learner):
        base = pytest.importorskip("river.base")
        from stagger_sym.integrations.river import StaggerClassifier

        options = {"max_literals": 6} if learner is Stagger else None
        classifier = StaggerClassifier(positive=True, nominal=["size"], learner=learner, options=options).clone()
        for row, label in list(STREAM)[:800]:
            classifier.learn_one(row, label)
        assert isinstance(classifier, base.MiniBatchClassifier)
        assert (classifier.predict_one(YES), set(classifier.predict_proba_one(YES))) == (True, {False, True})
        assert (str(classifier.concept), classifier.changes[-1].kind) == (SECOND, "drift")
        assert (type(classifier.model), type(StaggerClassifier().model)) == (learner, Stagger)
        classifier.learn_many(FRAME[790:], pl.Series(LABELS[790:]))
        rows = pd.DataFrame([YES, NO], index=[7, 8])
        assert classifier.predict_many(rows).to_dict() == {7: True, 8: False}
        assert classifier.predict_proba_many(rows)[True][7] == pytest.approx(classifier.predict_proba_one(YES)[True])
        assert StaggerClassifier().predict_one(YES) is None

    def test_scikit_learn(self, learner):
        base = pytest.importorskip("sklearn.base")
        from stagger_sym.integrations.sklearn import EXPECTED_FAILED_CHECKS, StaggerClassifier

        options = {"max_literals": 6} if learner is Stagger else None
        classifier = base.clone(StaggerClassifier(positive=True, nominal=["size"], learner=learner, options=options))
        classifier.fit(X=FRAME[:400], y=LABELS[:400]).partial_fit(FRAME[400:], LABELS[400:], classes=[False, True])
        rows = pl.DataFrame([YES, NO])
        assert (classifier.predict(rows).tolist(), classifier.predict_proba(rows).shape) == ([True, False], (2, 2))
        assert (str(classifier.concept_), classifier.changes_[-1].kind) == (SECOND, "drift")
        assert (type(classifier.model_), classifier.classes_.tolist()) == (learner, [False, True])
        assert (classifier.n_features_in_, list(classifier.feature_names_in_)) == (3, FRAME.columns)
        assert isinstance(EXPECTED_FAILED_CHECKS, dict)
        numbers = np.random.default_rng(0).integers(2, size=(100, 2))
        assert "x1" in str(StaggerClassifier(learner=learner).fit(numbers, numbers[:, 1]).concept_)


def command(line, status=0):
    """Run the installed command in this process, and return what it printed."""
    (script,) = importlib.metadata.entry_points(group="console_scripts", name="stagger-sym")
    output, errors = io.StringIO(), io.StringIO()
    with (
        contextlib.redirect_stdout(output),
        contextlib.redirect_stderr(errors),
        # The command tunes a process that it takes for its own.
        mock.patch("gc.freeze"),
        mock.patch("gc.set_threshold"),
        mock.patch.dict("os.environ"),
        mock.patch("sys.argv", ["stagger-sym", *line.split()]),
        pytest.raises(SystemExit) as ended,
    ):
        script.load()()
    if sys.modules.get("scipy", ...) is None:
        del sys.modules["scipy"]
    assert ended.value.code == status, errors.getvalue()
    return errors.getvalue() if status else output.getvalue()


def records(text):
    return list(csv.DictReader(io.StringIO(text)))


def assert_summary(summary, rows):
    assert (summary["rows"], summary["rule"]) == (rows, SECOND)
    assert all(0.7 < summary[key] <= 1 for key in ("accuracy", "precision", "recall"))
    assert all(0 < summary["baselines"][key] < 1 for key in ("majority", "no_change"))
    change = summary["changes"][-1]
    assert (change["kind"], change["noise"], change["before"], change["after"]) == ("drift", None, FIRST, SECOND)
    earliest, latest = change["onset_range"]
    assert earliest <= change["onset"] <= min(latest, change["detected"])
    assert change["evidence"] > 0
    assert "2025" < change["onset_time"] <= change["detected_time"] < "2027"
    others = "id until pace effect where rate_before rate_after period_before period_after until_time"
    assert set(others.split()) <= set(change)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("commands")
    SALES.write_csv(folder / "sales.csv")
    with contextlib.chdir(folder):
        command("learn sales.csv --target sold --time day --ignore shop --save model.json")
        command("learn sales.csv --target sold --time day --by shop --save shops.json")
    return folder


class TestCommands:
    @pytest.fixture(autouse=True)
    def _in_the_folder(self, folder, monkeypatch):
        monkeypatch.chdir(folder)

    def test_help(self):
        for name in "demo", "learn", "check", "compare", "inspect", "explain", "predict", "draw", "export":
            assert "Usage" in command(f"{name} --help")

    @pytest.mark.parametrize(("flags", "made"), [("", "stagger-demo"), ("--paper -o a", "a")])
    def test_demo(self, folder, flags, made):
        command(f"demo {flags}")
        files = {path.suffix: path for path in (folder / made).iterdir()}
        assert {".svg", ".html"} <= set(files)
        assert type(load(files[".json"])) is (PaperStagger if "--paper" in flags else Stagger)

    def test_learn(self, folder):
        columns = "--target sold --time day --ignore shop --nominal size --nominal color"
        printed = command(f"learn sales.csv {columns} --json --report page.html --predictions learned.csv")
        assert_summary(json.loads(printed), 800)
        assert b"</html>" in (folder / "page.html").read_bytes()
        last = records((folder / "learned.csv").read_text())[-1]
        assert (last["row"], last["prediction"], last["label"]) == ("799", SALES["sold"][-1], SALES["sold"][-1])
        assert 0 <= float(last["probability"]) <= 1
        assert last["time"].startswith("2026")
        assert SECOND in command("learn sales.csv --target sold --ignore shop --ignore day --paper")
        assert len(records(command("learn sales.csv --target sold --ignore shop --predictions -"))) == 800

    def test_a_raw_file(self, folder):
        SALES.with_columns(delay=20 * LABELS).reverse().write_csv("raw.csv")
        columns = "--label delay>=15 --time day --sort --calendar --use color --use shape --use size"
        summary = json.loads(command(f"learn raw.csv {columns} --rule color=red --memory 1000 --json"))
        assert_summary(summary, 800)
        assert "red" in summary["difference"]
        assert {"rate", "rate_elsewhere", "start", "stop", "held_out", "is_risk"} <= set(summary["rule_rates"])
        assert {"where", "share", "rate", "interval", "rate_elsewhere"} <= set(summary["segments"][0])
        command(f"learn raw.csv {columns} --save bare.json --no-rows")
        assert load(folder / "bare.json").rows == 800

    def test_a_nightly_job(self, folder):
        (folder / "exports").mkdir()
        job = "learn exports --target sold --time day --ignore shop --sort --skip auto --save job.json"
        job += " --events events.jsonl --fail-on-change"
        SALES[:400].write_csv("exports/1.csv")
        command(job)
        SALES[400:].write_csv("exports/2.csv")
        command(f"{job} --resume job.json", status=3)
        command(f"{job} --resume job.json")
        assert load(folder / "job.json").rows == 800
        event = json.loads((folder / "events.jsonl").read_text().splitlines()[0])
        assert (event["event"], event["number"], event["id"], event["row"] >= 400) == ("reported", 0, 1, True)

    def test_check(self):
        printed = json.loads(
            command("check sales.csv --target sold --rule color=green --time day --every month --json")
        )
        assert (printed["rule"], printed["every"], printed["rows"]) == ("color is green", "month", 800)
        assert (printed["ls"] > 1 > printed["ln"], printed["periods"][1]["start"]) == (True, "2024-02-01")
        for figures in printed, printed["periods"][-1]:
            assert {"rows", "positives", "matched", "precision", "recall", "rate_elsewhere"} <= set(figures)

    def test_compare(self):
        printed = json.loads(command("compare sales.csv 2024 2025-03.. --target sold --time day --ignore shop --json"))
        assert (printed["rows"], printed["exact"]) == ([366, 375], True)
        assert {"periods", "rates", "from_inputs", "from_relation", "margin", "inputs", "set_aside"} <= set(printed)
        assert {"where", "shares", "rates", "rates_elsewhere", "matched"} <= set(printed["slices"][0])

    def test_resume(self, folder):
        summary = json.loads(command("learn sales.csv --resume model.json --skip 790 --save more.json --json"))
        assert (summary["rows"], summary["rule"], load(folder / "more.json").rows) == (10, SECOND, 810)
        assert "onset_time" in summary["changes"][-1]

    def test_spelling(self, folder):
        rows = [f"01/02/2024;{'1,500;très' if row % 3 else '7,500;peu'}" for row in range(90)]
        (folder / "french.csv").write_text("\n".join(["jour;poids;léger", *rows]), encoding="cp1252")
        spelling = "--encoding cp1252 --decimal ,"
        flags = f"--target léger --positive très --time jour --date-order dmy {spelling}"
        learned = records(command(f"learn french.csv {flags} --save french.json --predictions -"))
        assert learned[0]["time"].startswith("2024-02-01")
        assert load(folder / "french.json").predict_one({"poids": 1.5}) == "très"
        assert records(command(f"predict french.json french.csv {spelling}"))[0]["prediction"] == "peu"
        assert "poids" in command(f"explain french.json french.csv --row 0 {spelling}")
        assert json.loads(command(f"learn french.csv {flags.replace('dmy', 'mdy')} --json"))["rows"] == 90

    def test_formats(self, folder):
        pytest.importorskip("arff")
        pytest.importorskip("python_calamine")
        table = pd.DataFrame(SALES[:30].select("color", "sold").to_dict(as_series=False))
        table.to_csv("few.tsv", sep="\t", index=False)
        table.to_csv("few.csv.gz", index=False)
        table.to_json("few.jsonl", orient="records", lines=True)
        table.to_parquet("few.parquet")
        table.to_excel("few.xlsx", index=False)
        header = "@relation few\n@attribute color {red,green,blue}\n@attribute sold {yes,no}\n@data\n"
        (folder / "few.arff").write_text(header + table.to_csv(index=False, header=False))
        table.to_csv("few.csv.zip", index=False)
        for ending in "tsv", "csv.gz", "csv.zip", "jsonl", "parquet", "xlsx", "arff":
            assert json.loads(command(f"learn few.{ending} --target sold --json"))["rows"] == 30

    def test_learn_by_key(self, folder):
        flags = "--target sold --time day --by shop --json --predictions keyed.csv"
        summary = json.loads(command(f"learn sales.csv {flags}"))
        assert_summary(summary, 800)
        assert list(summary["groups"]) == ["0", "1"]
        assert_summary(summary["groups"]["0"], 400)
        assert [(rule["rule"], rule["keys"]) for rule in summary["rules"]] == [(SECOND, ["0", "1"])]
        assert {change["key"] for change in summary["changes"]} == {"0", "1"}
        assert records((folder / "keyed.csv").read_text())[1]["key"] == "1"
        assert json.loads(command("learn sales.csv --resume shops.json --skip 790 --json"))["rows"] == 10

    def test_dask(self, cluster):
        for flag in "--workers 1", f"--scheduler {cluster.scheduler_address}":
            printed = command(f"learn sales.csv --target sold --by shop --paper --json {flag}")
            assert json.loads(printed)["groups"]["1"]["rows"] == 400

    @pytest.mark.parametrize("file", ["model.json", "shops.json"])
    def test_using_a_model(self, folder, file):
        one = "shops.json --key 0" if file == "shops.json" else file
        assert SECOND in command(f"inspect {file}")
        assert SECOND in command(f"inspect {one} --report {file}.html")
        assert b"</html>" in (folder / f"{file}.html").read_bytes()
        assert "prior odds" in command(f"explain {file} sales.csv --row 799")
        assert_sql_is_the_second_rule(command(f"export {one} --to sql"))
        assert_python_is_the_second_rule(command(f"export {one} --to python"))
        assert_sql_is_the_second_rule(command(f"export {one} --to sql --dialect sqlite"))
        for ending in "svg", "dot", "graphml":
            command(f"draw {one} -o {file}.{ending}")
            assert PICTURES[ending] in (folder / f"{file}.{ending}").read_bytes()
        predicted = records(command(f"predict {file} sales.csv"))
        assert {"row", "probability", "prediction"} <= set(predicted[0])
        assert [row["prediction"] for row in predicted[400:]] == SALES["sold"][400:].to_list()
        command(f"predict {file} sales.csv --threshold 1 -o scores.csv")
        assert {row["prediction"] for row in records((folder / "scores.csv").read_text())} == {"no"}

    def test_errors_exit_with_1_and_mistakes_with_2(self):
        assert "absent.csv" in command("learn absent.csv --target sold", status=1)
        assert "bought" in command("learn sales.csv --target bought", status=1)
        assert "sales.csv" in command("inspect sales.csv", status=1)
        for mistake in "learn sales.csv", "learn sales.csv --target sold --colour", "export model.json --to c", "teach":
            assert command(mistake, status=2)

    @pytest.mark.skipif(sys.platform == "win32", reason="it sends POSIX signals")
    @pytest.mark.parametrize(("stop", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
    def test_a_live_stream_is_answered_and_saved_when_stopped(self, folder, stop, status):
        flags = f"learn - --target sold --paper --predictions - --save live-{status}.json".split()
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        with subprocess.Popen([sys.executable, "-m", "stagger_sym", *flags], text=True, **pipes) as process:
            print("color,sold\nred,yes\nblue,no", file=process.stdin, flush=True)
            assert [process.stdout.readline().split(",")[0] for _ in range(3)] == ["row", "0", "1"]
            process.send_signal(stop)
            assert process.wait() == status
            assert "--skip 2" in process.stderr.read()
        assert load(folder / f"live-{status}.json").rows == 2
