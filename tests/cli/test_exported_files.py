"""Files as databases and spreadsheets export them, and conditions as their users write them."""

import uuid
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from stagger_sym import Stagger, StaggerWarning, load
from tests.files.tables import read_table

RANDOM = np.random.default_rng(0)
X = RANDOM.integers(10, size=1500)


def write(name="data.csv", **columns):
    pl.DataFrame(columns).write_csv(name)


def labels_of(cli, condition):
    result = cli(f'learn data.csv --label "{condition}" --predictions learned.csv')
    assert result.status == 0, result.err
    return pl.read_csv("learned.csv", schema_overrides={"label": pl.Boolean})["label"].to_list()


@pytest.mark.parametrize(("later", "rule", "matched"), [("EU", "region = 'NA'", 1200), ("7", "region is null", 1200)])
def test_a_column_that_begins_with_na_is_typed_by_what_follows(cli, later, rule, matched):
    write(region=["NA"] * 1200 + [later] * 300, y=X > 4)
    assert cli(f'check data.csv --target y --rule "{rule}" --json').json["matched"] == matched


def test_a_pipe_that_begins_with_na_says_what_became_of_it(start):
    _, err = start("learn - --target y --paper").communicate("region,y\nNA,yes\nEU,no\n")
    assert "began with 'NA' alone, which was read as missing" in err


@pytest.mark.parametrize("gap", ["NA", "null", "N/A", "NaN"])
def test_na_is_no_label(cli, gap):
    write(x=X, status=np.where(np.arange(1500) >= 1200, gap, np.where(X > 4, "late", "on time")))
    result = cli("learn data.csv --target status --positive late --json")
    assert (result.json["rows"], result.json["changes"]) == (1200, [])
    assert ("if NA is a label" in result.err) == (gap == "NA")


def test_na_can_be_the_positive_label(cli):
    write(x=X, region=np.where(X > 4, "NA", "EU"))
    assert cli("learn data.csv --target region --positive NA --json").json["rule"] == "x > 4"


@pytest.mark.parametrize("first", [2**53, 1234567890123456000, -(2**62)])
@pytest.mark.parametrize("holder", ["data.csv", "data.parquet", "data.jsonl", "polars", "pandas", "dicts"])
def test_neighbouring_long_integers_stay_apart(cli, first, holder):
    frame, model = pl.DataFrame({"store": first + X[:300] % 4, "y": X[:300] % 4 == 1}), Stagger()
    if holder == "dicts":
        for store, label in frame.iter_rows():
            model.learn_one({"store": store}, label)
    elif "." not in holder:
        model.test_then_train(frame[:, :1].to_pandas() if holder == "pandas" else frame[:, :1], frame["y"])
    else:
        getattr(frame, {"csv": "write_csv", "parquet": "write_parquet", "jsonl": "write_ndjson"}[holder[5:]])(holder)
        assert cli(f'check {holder} --target y --rule "store = {first + 1}" --json').json["precision"] == 1
        cli(f"learn {holder} --target y --save m.json")
        model = load("m.json")
    assert str(model.concept) == f"store is {first + 1}"
    assert ((model.predict_proba_many(frame[:, :1]) > 0.5) == frame["y"].to_numpy()).all()


def test_long_integers_that_come_late_are_remarked_on(cli):
    write(n=[*X.tolist(), 2**53 + 1], y=[*(X > 4).tolist(), True])
    assert "too long to tell from their neighbours" in cli("learn data.csv --target y").err


@pytest.mark.parametrize("amount", ["R$ 3.50", "US$3.50", "-R$ 3.50", "CHF 3.50", "3.50 EUR", "Rs. 3.50", "3.50 zł"])
def test_an_amount_with_letters_in_its_currency_is_a_number(amount):
    write(amount=[amount, amount.replace("3.", "12.")], y=[True, False])
    sign = -1 if "-" in amount else 1
    assert read_table(Path("data.csv"), target="y")["amount"] == [sign * 3.5, sign * 12.5]


def test_two_kinds_of_dollar_are_not_mixed_and_an_unknown_currency_is_remarked_on(cli):
    write(amount=["R$ 3.50", "US$ 4.50"], y=[True, False])
    assert "another currency than the R$" in cli("learn data.csv --target y").err
    write(amount=[f"KES {number}.50" for number in range(20)], y=X[:20] > 4)
    assert "is read as categories, not numbers" in cli("learn data.csv --target y").err


def test_merged_cells_give_their_value_to_all_that_they_cover():
    book = openpyxl.Workbook()
    rows = [["day", "a", None, "yes"], [None, "b", "c", "no"], [None, None, "d", "no"]]
    for number, row in enumerate([["Shifts"], ["shift", "lead", "aide", "y"], *rows], 2):
        for column, value in enumerate(row, 2):
            book.active.cell(number, column, value)
    for cells in "B2:E2", "B4:B5", "C4:D4":
        book.active.merge_cells(cells)
    book.save("data.xlsx")
    read = read_table(Path("data.xlsx"), target="y")
    assert (read["shift"], read["lead"], read["aide"]) == (["day", "day", None], ["a", "b", None], ["a", "c", "d"])


def test_a_uuid_is_a_category_and_a_key(cli):
    tenants = [uuid.UUID(int=number * 7**40) for number in (X % 3).tolist()]
    column = pa.array([tenant.bytes for tenant in tenants], pa.binary(16))
    pq.write_table(pa.table({"tenant": column, "y": X % 3 == 1}), "data.parquet")
    assert cli("learn data.parquet --target y --json").json["rule"] == f"tenant is {uuid.UUID(int=7**40)}"
    assert set(cli("learn data.parquet --target y --by tenant --json").json["groups"]) == set(map(str, tenants))


@pytest.mark.parametrize("write_part", [pl.DataFrame.write_parquet, pl.DataFrame.write_csv])
def test_parts_without_an_ending_and_empty_parts(cli, write_part):
    Path("parts").mkdir()
    for name in "_SUCCESS", "000000_0", "README":
        Path("parts", name).touch()
    for number, part in enumerate(pl.DataFrame({"PAR1": X, "y": X > 4}).iter_slices(1000), 1):
        write_part(part, f"parts/00000{number}_0")
    result = cli("learn parts --target y --json")
    assert (result.json["rows"], "warning" in result.err) == (1500, False)
    assert cli("learn parts/000001_0 --target y --json").json["rows"] == 1000
    assert "is empty" in cli("learn parts/000000_0 --target y").err


@pytest.mark.parametrize(
    ("log", "name"),
    [("_delta_log/0.json", "Delta"), ("metadata/v1.metadata.json", "Iceberg"), ("t/.hoodie/hoodie.properties", "Hudi")],
)
def test_a_folder_that_keeps_replaced_files_is_refused(cli, log, name):
    Path("table", log).parent.mkdir(parents=True)
    Path("table", log).write_text("{}")
    write("table/part-0.csv", x=X, y=X > 4)
    result = cli("learn table --target y")
    assert (result.status, name in result.err) == (1, True)


@pytest.mark.parametrize(
    ("said", "truth", "condition", "expected"),
    [
        (["cat", "dog", "Cat", "cat"], ["cat", "cat", "cat", "NA"], "said <> truth", [False, True, False, None]),
        (["cat", "dog", "truth"], ["cat", "cat", "cat"], "said = 'truth'", [False, False, True]),
        (["cat", "dog", "truth"], ["cat", "cat", "cat"], "said = dog or not said != Truth", [True, True, False]),
        ([1, 2, 3], [1.0, 2.5, None], "said == truth", [True, False, None]),
        ([1, 2, 3], [1.0, 2.5, None], "said < truth or truth is null", [False, True, True]),
        (["yes", "no", "no"], [1, 1, 0], "said != truth", [False, True, False]),
        ([True, False, False], [1, 1, 0], "said != truth", [False, True, False]),
        (["2024-01-02", "2024-01-10"], ["3 Jan 2024", "9 Jan 2024"], "said > truth", [False, True]),
    ],
)
def test_a_label_may_compare_two_columns(cli, said, truth, condition, expected):
    write(said=said, truth=truth)
    assert labels_of(cli, condition) == expected


def test_compared_columns_are_no_attributes_and_the_label_is_remembered(cli):
    write(x=X, said=X % 2, truth=np.where(X > 4, 1 - X % 2, X % 2))
    job = 'learn data.csv --label "said <> truth" --save m.json --json'
    assert "1 numeric ('x')" in cli(job).err
    assert cli(f"{job.replace('<>', '!=')} --resume m.json --skip 1000").json["rule"] == "x > 4"


def test_columns_that_cannot_be_compared_are_refused(cli):
    write(said=["cat", "dog"], truth=[3, 4])
    assert "cannot compare the columns 'said' and 'truth'" in cli('learn data.csv --label "said = truth"').err


@pytest.mark.parametrize("ok", [["yes", "No", "NA"], ["TRUE", "false", None], [1, 0, None]])
def test_a_bare_column_is_a_label_as_a_target_is(cli, ok):
    write(ok=ok, x=[1, 2, 3])
    assert labels_of(cli, "ok") == [True, False, None]
    assert labels_of(cli, "not ok") == [False, True, None]


def test_a_bare_column_of_other_words_is_refused(cli):
    write(ok=["good", "bad"])
    assert "'good' is neither yes nor no" in cli("learn data.csv --label ok").err


def test_a_rule_with_no_short_form_is_still_counted(cli):
    random = np.random.default_rng(1)
    frame = pd.DataFrame(random.integers(10, size=(300, 10))).add_prefix("x").assign(y=X[:300] > 4)
    frame.to_csv("data.csv", index=False)
    terms = [
        " and ".join(f"x{at} {random.choice(['<=', '>'])} {random.integers(1, 9)}" for at in random.permutation(10)[:3])
        for _ in range(30)
    ]
    rule = " or ".join(f"({term})" for term in terms)
    with pytest.raises(ValueError, match="too complex"):
        Stagger(rule=rule)
    assert cli(f'check data.csv --target y --rule "{rule}" --json').json["matched"] == frame.eval(rule).sum()


def test_check_says_how_many_missing_values_matched_and_how_to_leave_them_out(cli):
    write(n=[0, 1, 2, None, None], y=[False, True, True, False, True])
    printed = cli('check data.csv --target y --rule "n != 0"').out
    assert "matches 4 of 5 rows" in printed
    assert "It matches 2 rows with a missing value" in printed
    advised = printed.split("write ")[1].split(".\n")[0].replace("your rule", "n != 0")
    assert "matches 2 of 5 rows" in cli(f'check data.csv --target y --rule "{advised}"').out


@pytest.mark.parametrize("call", ["learn_one", "predict_one", "test_then_train", "predict_proba_many"])
def test_the_library_warns_once_of_another_spelling(call, recwarn):
    model = Stagger()
    model.test_then_train(pl.DataFrame({"color": ["red", "blue"]}), [True, False])
    rows = {"color": "Red"} if call.endswith("one") else pl.DataFrame({"color": ["Red"]})
    labels = {"learn_one": [True], "test_then_train": [[True]]}.get(call, [])
    with pytest.warns(StaggerWarning, match="in column 'color', 'Red' and 'red' count as two values"):
        getattr(model, call)(rows, *labels)
    getattr(model, call)(rows, *labels)
    assert not recwarn.list


def test_the_command_line_gives_that_warning_once(cli):
    write(color=["red", "blue", "Red"], y=[True, False, True])
    assert cli("learn data.csv --target y").err.count("count as two values") == 1
