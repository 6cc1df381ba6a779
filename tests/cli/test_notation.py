from pathlib import Path


def test_a_saved_model_remembers_its_decimal_mark(cli):
    rows = (f'"{grams // 1000},{grams % 1000:03}",{grams > 2000}\n' for grams in [900, 2500, 1400, 2900, 1800] * 40)
    Path("kg.csv").write_text("kg,late\n" + "".join(rows))
    Path("new.csv").write_text('kg,id\n"1,250",a\n"2,750",b\n')
    assert cli("learn kg.csv --target late --paper --save model.json").status == 0
    predicted = cli("predict model.json new.csv").out.splitlines()[1:]
    assert [line.split(",")[-1] for line in predicted] == ["False", "True"]
