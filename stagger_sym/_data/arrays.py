"""Encoded rows.

A row is a vector of floats, one for each attribute in the order of discovery: a number as it is, a nominal
value as its code, and NaN for missing. A label is 1, 0 or UNLABELLED.
"""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Bools = NDArray[np.bool_]
Ints = NDArray[np.int64]
LabelCodes = NDArray[np.int8]

UNLABELLED = -1
# The code of a nominal value that the attribute has not taken in: it equals no atom's value.
UNKNOWN = -1.0
# A value past this many counts as unknown, until values that are no longer seen give up their codes.
MAX_VALUES = 1024


def by_column(rows: Floats) -> Floats:
    """For the kernels that read an attribute at a time. With one layout, each is compiled once."""
    return np.ascontiguousarray(rows.T)


def dot(first: np.ndarray, second: np.ndarray) -> float:
    """For long vectors, `@` would wake the threads of BLAS, which then spin. Their number would also move the sum."""
    return np.einsum("i,i", first, second, dtype=float)  # type: ignore[no-any-return]
