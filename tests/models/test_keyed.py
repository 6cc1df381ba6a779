import datetime

import pandas as pd

from stagger_sym import KeyedModels, learn_by_key


def test_a_date_is_one_key_however_it_is_spelled(tmp_path):
    days = pd.date_range("2024-01-01", periods=2).repeat(5)
    frame = pd.DataFrame({"day": days, "color": ["red", "blue"] * 5, "sold": [True, False] * 5})
    frame.to_csv(tmp_path / "rows.csv", index=False)
    frame.to_parquet(tmp_path / "rows.parquet")
    models = KeyedModels()
    for rows in frame, tmp_path / "rows.csv", tmp_path / "rows.parquet", frame.assign(day=days.date):
        learn_by_key(rows, "sold", "day", models=models).save(tmp_path / "models.json")
        models = KeyedModels.load(tmp_path / "models.json")
    assert {key: model.rows for key, model in models.items()} == {"2024-01-01": 20, "2024-01-02": 20}
    assert models[datetime.date(2024, 1, 2)] is models[days[-1]] is models["2024-01-02"]
    assert "2024-01-02 10:00" not in models
