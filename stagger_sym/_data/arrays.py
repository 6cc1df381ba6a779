"""Encoded rows.

A row is a vector of floats, one for each attribute in the order of discovery: a number as it is, a nominal
value as its code, and NaN for missing. A label is its code, or UNLABELLED.
"""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Bools = NDArray[np.bool_]
Ints = NDArray[np.int64]
LabelCodes = NDArray[np.int8]

UNLABELLED = -1
# The codes of labels. Where several are lumped as negative, the first has NEGATIVE and the others follow POSITIVE.
NEGATIVE = 0
POSITIVE = 1
# Lumped labels may be endless, so all that find no other code share this one.
OTHER_LABEL = 127
# With more classes, they are numbered from 0 as they come. No row has this code.
NO_CLASS = OTHER_LABEL
MAX_CLASSES = 120
# The code of a nominal value that the attribute has not taken in: it equals no atom's value.
UNKNOWN = -1.0
# A value past this many counts as unknown, until values that are no longer seen give up their codes.
MAX_VALUES = 1024
# The latest rows, on which a sharp rule is searched for and judged.
WINDOW_ROWS = 2048


def by_column(rows: Floats) -> Floats:
    """For the kernels that read an attribute at a time. With one layout, each is compiled once."""
    return np.ascontiguousarray(rows.T)


def dot(first: np.ndarray, second: np.ndarray) -> float:
    """For long vectors, `@` would wake the threads of BLAS, which then spin. Their number would also move the sum."""
    return np.einsum("i,i", first, second, dtype=float)  # type: ignore[no-any-return]
