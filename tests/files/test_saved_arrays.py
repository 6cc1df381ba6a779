import msgspec
import numpy as np
import pytest

from stagger_sym._files.codec import SavedArray

RECORD = np.dtype([("weight", "f8"), ("bits", "u8", (2, 3)), ("live", "?")])


def records():
    array = np.zeros(2, RECORD)
    array["weight"], array["bits"][1, 0], array["live"] = [np.inf, np.nan], 2**64 - 1, [True, False]
    return array


@pytest.mark.parametrize(
    "array",
    [
        np.array([[0.1, -np.inf], [np.nan, -0.0]]).T,
        np.zeros((3, 0)),
        np.arange(6, dtype="i1")[::2],
        records(),
        records()[0, ...],
    ],
)
def test_an_array_comes_back_bit_for_bit_and_writable(array):
    restored = msgspec.json.decode(msgspec.json.encode(SavedArray.of(array)), type=SavedArray).restore()
    assert (restored.dtype, restored.shape, restored.tobytes()) == (array.dtype, array.shape, array.tobytes())
    assert restored.flags.writeable
    assert restored.flags.c_contiguous


def test_fields_come_back_as_attributes():
    assert SavedArray.of(records()).restore()[0].live


def test_byte_order_is_the_files_own():
    assert SavedArray.of(np.arange(3, dtype=">i8")) == SavedArray.of(np.arange(3, dtype="<i8"))


def test_objects_are_neither_written_nor_read():
    with pytest.raises(msgspec.ValidationError):
        SavedArray.of(np.array([{}]))
    with pytest.raises(msgspec.ValidationError):
        msgspec.json.decode(b'{"dtype": [["a", "|O", []]], "shape": [0], "zlib": ""}', type=SavedArray)
