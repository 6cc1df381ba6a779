"""Reading a whole input, for tests to compare."""

from stagger_sym._data.labels import Labels
from stagger_sym._files.batch import joined
from stagger_sym._files.table import Request, Spelling, Table


def read_table(path, *, positive=None, encoding=None, decimal=None, date_order=None, **request):
    """The attributes by name, and `y`, `time` and `key` where there are such."""
    asked = Request(labels=Labels(positive), spelling=Spelling(encoding, decimal, date_order), **request)
    batch = joined(list(Table(path, asked).batches()))
    about = batch.about.rename({"positive": "y"}, strict=False).drop("row", "label", strict=False)
    columns = batch.attributes.to_dict(as_series=False) | about.to_dict(as_series=False)
    return {name: [None if cell != cell else cell for cell in cells] for name, cells in columns.items()}
