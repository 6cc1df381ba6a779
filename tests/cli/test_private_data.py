"""No output shows a value of a column that is left out, or is more open than the input."""

import base64
import json
import os
import re
import stat
import zlib
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from stagger_sym import KeyedModels, PaperStagger, Stagger, StaggerWarning, learn_by_key, load

ROWS, FIRST_ACCOUNT = 1500, 712_345_001
OUTPUTS = "--save m.json --report page.html --events events.jsonl --predictions learned.csv"


@pytest.fixture(scope="module")
def customers():
    """The label follows `cust` at first, so that its values get into rules, changes and examples."""
    random, row = np.random.default_rng(0), np.arange(ROWS)
    cust, x = random.integers(6, size=ROWS), random.integers(10, size=ROWS)
    salary = 812_345_000 + random.integers(9000, size=ROWS)
    return pl.DataFrame(
        {
            "email": [f"user{number}@secret-email.test" for number in row],
            "note": [f"secret-note {number % 7}" for number in row],
            "cust": [f"secret-cust{number}" for number in cust],
            "account": FIRST_ACCOUNT + row,
            "salary": salary,
            "x": x,
            "y": np.select([row < 400, row < 800], [cust == 2, salary > 812_350_000], x > 4),
        }
    )


def numbers_in(part):
    """All that a JSON document holds, with those of its packed arrays."""
    if isinstance(part, dict) and "zlib" in part:
        dtype = (
            part["dtype"] if isinstance(part["dtype"], str) else [(*one[:2], tuple(one[2])) for one in part["dtype"]]
        )
        array = np.frombuffer(zlib.decompress(base64.b64decode(part["zlib"])), np.dtype(dtype))
        for field in [array[name] for name in array.dtype.names] if array.dtype.names else [array]:
            yield from field.ravel().tolist()
    elif isinstance(part, dict | list):
        for item in part.values() if isinstance(part, dict) else part:
            yield from numbers_in(item)
    elif isinstance(part, int | float):
        yield part


def columns_shown(*printed):
    """Those of which some file that was written here, or some printed text, holds a value or a number near one."""
    written = [path for path in Path().iterdir() if path.name not in ("sales.csv", "data.csv", "rest.csv")]
    text = "\n".join([*printed, *(path.read_text(encoding="utf-8") for path in written)])
    numbers = np.array([*numbers_in(json.loads(Path("m.json").read_bytes())), *map(float, re.findall(r"\d{9}", text))])
    shown = set(re.findall(r"secret-([a-z]+)", text))
    for name, first in ("account", FIRST_ACCOUNT), ("salary", 812_345_000):
        shown |= {name} if (abs(numbers - first) < 20_000).any() else set()
    return shown


def looked_at(cli, *results, key=""):
    results += (
        cli(f"inspect m.json {key}"),
        cli(f"draw m.json {key} -o space.graphml"),
        cli(f"draw m.json {key} -o a.dot"),
    )
    assert {result.status for result in results} == {0}, [result.err for result in results]
    return columns_shown(*(result.out + result.err for result in results))


@pytest.mark.parametrize("flags", ["", "--no-rows", "--paper", "--paper --no-rows"])
@pytest.mark.parametrize("rows", [140, 900])
def test_what_is_ignored_or_set_aside_leaves_no_value(cli, customers, flags, rows):
    customers[:rows].write_csv("data.csv")
    learned = cli(f"learn data.csv --target y --ignore note {OUTPUTS} {flags}")
    assert "3 set aside ('email', 'note', 'account')" in learned.err
    assert looked_at(cli, learned) == {"cust", "salary"}


@pytest.mark.parametrize("flags", ["", "--paper", "--no-rows", "--paper --no-rows"])
@pytest.mark.parametrize("leaving_out", ["--ignore cust --ignore salary --ignore note", "--use x"])
def test_a_column_that_is_left_out_on_resuming_leaves_no_value(cli, customers, flags, leaving_out):
    customers[:1200].write_csv("data.csv")
    customers[1200:].write_csv("rest.csv")
    assert looked_at(cli, cli(f"learn data.csv --target y --save m.json {flags}")) == {"cust", "note", "salary"}
    assert looked_at(cli, cli(f"learn rest.csv --resume m.json {leaving_out} {OUTPUTS}")) == set()


@pytest.mark.parametrize("flags", ["", "--no-rows", "--paper --no-rows"])
def test_nor_if_the_run_has_no_new_row(cli, customers, flags):
    customers[:700].write_csv("data.csv")
    cli(f"learn data.csv --target y --save m.json {flags}")
    assert (
        looked_at(cli, cli("learn data.csv --resume m.json --skip 700 --use x --save m.json --report a.html")) == set()
    )


def test_the_story_stays_without_those_values(cli, customers):
    customers[:1200].write_csv("data.csv")
    customers[1200:].write_csv("rest.csv")
    before = cli("learn data.csv --target y --save m.json --json").json
    after = cli("learn rest.csv --resume m.json --ignore cust --ignore salary --json").json
    assert before["rule"] == after["rule"] == "x > 4"
    assert [change["onset"] for change in after["changes"]] == [change["onset"] for change in before["changes"]]
    told = [re.sub(r"\d+>", "N>", change["before"]) for change in after["changes"]]
    assert told == ["cust is <hidden N>", "salary is <hidden N>"]


def test_models_by_key_leave_none_either(cli, customers):
    customers.with_columns(shop=pl.int_range(ROWS) % 2).write_csv("data.csv")
    cli("learn data.csv --target y --by shop --save m.json")
    resumed = cli("learn data.csv --resume m.json --skip auto --ignore cust --ignore note --save m.json")
    assert looked_at(cli, resumed, key="--key 0") == {"salary"}


def test_nor_does_a_key_with_few_rows_in_a_file_without_rows(cli, customers):
    customers.select("email", "account", "x", "y", shop=pl.int_range(ROWS) % 50 == 0).write_csv("data.csv")
    assert "have not yet set 'account', 'email' aside" in cli("learn data.csv --target y --by shop --save m.json").err
    assert looked_at(cli, cli("learn data.csv --target y --by shop --save m.json --no-rows"), key="--key true") == set()


def test_a_model_of_the_release_drops_the_ids_that_it_kept(cli):
    released = Path(__file__).parents[1] / "released" / "version2" / "fixtures" / "sharp.json"
    assert b"@example.test" in released.read_bytes()
    pl.DataFrame({"carrier": ["road"], "region": ["east"], "weight": [3.5], "label": ["no"]}).write_csv("data.csv")
    assert cli(f"learn data.csv --resume {released} --target label --save m.json").status == 0
    numbers = np.array(list(numbers_in(json.loads(Path("m.json").read_bytes()))))
    assert b"@example.test" not in Path("m.json").read_bytes()
    assert not (abs(numbers - 700_000_000) < 20_000).any()


@pytest.mark.parametrize("learner", [Stagger, PaperStagger])
def test_the_library_leaves_none_row_by_row(customers, learner):
    model = learner()
    with pytest.warns(StaggerWarning):  # noqa: PT031
        for row in customers[:200].select("email", "account", "x", "y").iter_rows(named=True):
            model.learn_one(row, row.pop("y"))
    model.save("m.json")
    assert columns_shown(repr(model.history), repr(list(model.lineage))) == set()


def test_a_measurement_that_comes_to_move_one_way_keeps_its_past():
    level = 5000 + np.r_[np.random.default_rng(0).integers(10, size=3000), 10 + np.arange(3000)]
    model = Stagger()
    with pytest.warns(StaggerWarning, match="'level' only rises .* it is not used"):
        model.test_then_train(pl.DataFrame({"level": level}), level > 5004)
    assert model.weigh("level > 5004").counts.errors == 0


def modes(*names):
    return {stat.S_IMODE(Path(name).stat().st_mode) for name in names}


@pytest.fixture
def _usual_umask():
    earlier = os.umask(0o022)
    yield
    os.umask(earlier)


@pytest.mark.skipif(os.name != "posix", reason="needs modes")
@pytest.mark.usefixtures("_usual_umask")
class TestPermissions:
    @pytest.mark.parametrize("mode", [0o600, 0o640, 0o644])
    def test_outputs_are_no_more_open_than_the_input(self, cli, mode):
        Path("sales.csv").chmod(mode)
        for earlier in "m.json", "events.jsonl":
            Path(earlier).touch(0o644)
        assert cli(f"learn sales.csv --target sold {OUTPUTS}").status == 0
        assert modes("m.json", "page.html", "events.jsonl", "learned.csv") == {mode}

    def test_nor_than_the_model(self, cli):
        cli("learn sales.csv --target sold --save m.json")
        Path("m.json").chmod(0o600)
        for line in "inspect m.json --report a.html", "draw m.json -o a.dot", "predict m.json sales.csv -o a.csv":
            assert cli(line).status == 0
        cli("learn sales.csv --resume m.json --skip auto --save a.json")
        load("m.json").save("b.json")
        assert modes("a.html", "a.dot", "a.csv", "a.json", "b.json") == {0o600}

    @pytest.mark.parametrize("private", ["parts", "parts/1.csv"])
    def test_nor_than_a_folder_or_any_part_of_it(self, private):
        Path("parts").mkdir()
        Path("sales.csv").rename("parts/1.csv")
        Path(private).chmod(0o700)
        learn_by_key("parts", "sold", "shape").save("keyed.json")
        KeyedModels.load("keyed.json")["circle"].save_report("page.html")
        assert modes("keyed.json", "page.html") == {0o600}

    @pytest.mark.skipif(not hasattr(os, "geteuid") or os.geteuid() != 0, reason="it gives a file to another group")
    def test_another_group_does_not_get_what_the_inputs_group_may_read(self, cli):
        os.chown("sales.csv", -1, os.getegid() + 1)
        Path("sales.csv").chmod(0o640)
        cli("learn sales.csv --target sold --save m.json")
        assert modes("m.json") == {0o600}
