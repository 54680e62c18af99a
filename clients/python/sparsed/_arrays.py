"""NumPy arrays on the wire."""

import functools
import io
import math
from itertools import pairwise
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from sparsed._transport import Block, Reply

Columns = dict[str, NDArray[Any]]

DTYPES = {
    "bool": np.dtype(np.bool_),
    "int8": np.dtype(np.int8),
    "int16": np.dtype(np.int16),
    "int32": np.dtype(np.int32),
    "int64": np.dtype(np.int64),
    "uint8": np.dtype(np.uint8),
    "uint16": np.dtype(np.uint16),
    "uint32": np.dtype(np.uint32),
    "uint64": np.dtype(np.uint64),
    "fp32": np.dtype(np.float32),
    "fp64": np.dtype(np.float64),
    "fc32": np.dtype(np.complex64),
    "fc64": np.dtype(np.complex128),
}

# NumPy's strings are all as wide as the longest. Past this many bytes, Python's own are used.
WIDEST_STRING = 64
_TEXTS_PER_BLOCK = 1024
_PREAMBLE_BYTES = 10
_HEADERS_KEPT = 32


def as_numbers(values: Any) -> NDArray[Any]:
    """In C order and in their own dtype, with no copy if they are so already."""
    if np.ma.is_masked(values):
        raise TypeError("a masked array has gaps: fill them, or give the other values by id")
    array = np.asarray(values, order="C")
    if array.dtype.kind == "O":
        array = np.array(array.tolist())
    if array.dtype.kind not in "biufc":
        raise TypeError(f"the values must be numbers of up to 64 bits, not of dtype {array.dtype}")
    return array


def type_name(dtype: np.dtype[Any]) -> str | None:
    """The daemon's type for numbers of this dtype, if it has one."""
    return next((name for name, own in DTYPES.items() if dtype == own), None)


def is_structured(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.names is not None


def fields_of(records: NDArray[Any]) -> Columns:
    return {name: records[name] for name in records.dtype.names or ()}


def as_structured(columns: Columns) -> NDArray[Any]:
    """With no padding between the fields."""
    dtype = [(name, column.dtype) for name, column in columns.items()]
    records = np.empty(next(iter(columns.values())).shape, dtype)
    for name, column in columns.items():
        records[name] = column
    return records


def is_dense_matrix(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.ndim == 2


def _memory_of(array: NDArray[Any]) -> memoryview:
    return array.reshape(-1).view(np.uint8).data


# A solver sends and gets the same header with every product, and NumPy takes longer over one than
# the daemon over a small product.
@functools.lru_cache(_HEADERS_KEPT)
def _header_for(dtype: np.dtype[Any], shape: tuple[int, ...]) -> bytes:
    fields = {"descr": np.lib.format.dtype_to_descr(dtype), "fortran_order": False, "shape": shape}
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, fields)
    return header.getvalue()


@functools.lru_cache(_HEADERS_KEPT)
def _parse_header(header: bytes) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    file = io.BytesIO(header)
    np.lib.format.read_magic(file)
    return np.lib.format.read_array_header_1_0(file)


def npy_blocks(array: NDArray[Any]) -> tuple[Block, Block]:
    """The .npy file of an array in C order: a header, and the array's own memory."""
    if array.dtype.hasobject:
        raise TypeError("an array of Python objects has no binary form: use a pandas frame")
    return _header_for(array.dtype, array.shape), _memory_of(array)


class NpyReply:
    """A reply in the format `npy`, whose header has been read."""

    def __init__(self, reply: Reply) -> None:
        preamble = reply.read_exactly(_PREAMBLE_BYTES)
        header = preamble + reply.read_exactly(int.from_bytes(preamble[-2:], "little"))
        self.shape, self._is_by_column, self.dtype = _parse_header(header)
        self._reply = reply

    @property
    def is_wide_text(self) -> bool:
        return self.dtype.kind == "S" and self.dtype.itemsize > WIDEST_STRING

    def read(self) -> NDArray[Any]:
        array = self._read_texts() if self.dtype.kind == "S" else self._read_numbers()
        self._reply.read()
        return array

    def _read_numbers(self) -> NDArray[Any]:
        """Straight into the array, where numpy.load would copy each block."""
        array = np.empty(self.shape[::-1] if self._is_by_column else self.shape, self.dtype)
        self._reply.fill(_memory_of(array))
        return array.T if self._is_by_column else array

    def _read_texts(self) -> NDArray[Any]:
        """A block at a time, so that the padding is never held whole."""
        block = np.empty(_TEXTS_PER_BLOCK, self.dtype)
        texts: list[str] = []
        count = math.prod(self.shape)
        while len(texts) < count:
            part = block[: count - len(texts)]
            self._reply.fill(_memory_of(part))
            texts += [text.decode() for text in part.tolist()]
        return np.array(texts, dtype=object if self.is_wide_text else str).reshape(self.shape)


def as_texts(indices: NDArray[Any], distinct: list[str]) -> NDArray[Any]:
    """The index -1 is a record's field that names no vertex."""
    is_short = max(map(len, map(str.encode, distinct)), default=0) <= WIDEST_STRING
    column: NDArray[Any] = np.array([*distinct, ""], dtype=str if is_short else object)[indices]
    return column


def _texts(indices: NDArray[Any], offsets: NDArray[Any], text: bytes) -> NDArray[Any]:
    return as_texts(indices, [text[a:b].decode() for a, b in pairwise(offsets.tolist())])


def read_columns(file: IO[bytes]) -> Columns:
    """An export in the format `npz`, with `records`."""
    with np.load(file) as archive:
        arrays = dict(archive)
    texts = [name for name in arrays if {f"{name}_offsets", f"{name}_text"} <= arrays.keys()]
    for name in texts:
        offsets, text = arrays.pop(f"{name}_offsets"), arrays.pop(f"{name}_text")
        arrays[name] = _texts(arrays[name], offsets, text.tobytes())
    return arrays
