"""NumPy arrays inside a model file: little-endian, compressed, and only of plain numbers."""

from __future__ import annotations

import typing
import zlib
from typing import Any

import msgspec
import numpy as np

_Number = typing.Literal["<f8", "<f4", "<i8", "<i4", "<i2", "|i1", "<u8", "<u4", "<u2", "|u1", "|b1"]
_Fields = list[tuple[str, _Number, tuple[int, ...]]]


class SavedArray(msgspec.Struct):
    """`dtype` is a type of number, or for a structured array the name, type and shape of each field."""

    dtype: _Number | _Fields
    shape: list[int]
    zlib: bytes

    @classmethod
    def of(cls, array: np.ndarray) -> SavedArray:
        little = array.dtype.newbyteorder("<")
        fields = [(name, little[name].base.str, little[name].shape) for name in little.names or ()]
        # Checked here too, so that no file is written that could not be opened.
        dtype: Any = msgspec.convert(fields or little.str, _Number | _Fields)
        return cls(dtype, list(array.shape), zlib.compress(array.astype(dtype, copy=False).tobytes(), 1))

    def restore(self) -> np.ndarray:
        flat = np.frombuffer(zlib.decompress(self.zlib), dtype=np.dtype(self.dtype))
        native = flat.dtype.newbyteorder("=")
        array = flat.astype(native).reshape(self.shape)
        # Kernels read fields as attributes, which takes `np.record` when they run as plain Python.
        return array.view(np.dtype((np.record, native))) if native.names else array
