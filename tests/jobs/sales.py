"""Small tables with known rules."""

from datetime import date, timedelta

import polars as pl

from stagger_sym.datasets import classic

FIRST_RULE = "color is red and size is small"
SECOND_RULE = "color is green or shape is circle"


def sales(seed=0):
    """A row a day, with the first rule for 300 rows and the second for 300 more."""
    stream = classic(300, seed=seed)
    days = pl.Series([date(2024, 1, 1) + timedelta(row) for row in range(len(stream))])
    labels = pl.Series(["yes" if label else "no" for label in stream.labels])
    return stream.frame.with_columns(day=days, sold=labels).head(600)


def shops():
    """Shops 007 and b keep the first rule, c has the second, and d changes from one to the other."""
    rows = {"007": sales(1)[:300], "b": sales(2)[:300], "c": sales(3)[300:], "d": sales(4)}
    return pl.concat(frame.with_columns(shop=pl.lit(key)) for key, frame in rows.items()).sort("day", "shop")
