"""Learn a rule for each of six shops, on two Dask workers, and see which shops share a rule and which changed."""

import polars as pl

from stagger_sym import KeyedModels, datasets, learn_by_key


def sales(shop: int) -> pl.DataFrame:
    """The last two shops change their rule after 500 rows."""
    stream = datasets.classic(500 if shop >= 4 else 1000, noise=0.05, seed=shop)
    return stream.frame.with_columns(sold=stream.labels, shop=pl.lit(f"shop {shop}"))[:1000]


if __name__ == "__main__":  # Dask's workers import this file
    models = learn_by_key(pl.concat(map(sales, range(6))), target="sold", by="shop", workers=2)
    for concept, keys in models.shared_rules():
        print(f"{', '.join(keys)}: {concept}")

    models.save("shops.json")
    for key, model in KeyedModels.load("shops.json").items():
        for change in model.changes:
            print(f"{key}: {change}")
