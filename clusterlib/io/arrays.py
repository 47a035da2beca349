"""Numeric arrays from .npy and .mat files. Nothing is unpickled, and sizes are checked before allocating."""

import io
import math
import struct
import zlib
from collections.abc import Iterator
from tokenize import TokenError

import numpy as np

from ..core.errors import InputError
from .files import Source, read_bytes

MAX_BYTES = 500_000_000
MAX_VARIABLES = 10_000

_NPY = b"\x93NUMPY"
_MAT = (b"MATLAB 5.0 MAT", b"MATLAB 7.0 MAT", b"MATLAB 7.3 MAT", b"# Created by Octave", b"\x89HDF")

# From MathWorks' "MAT-File Format": how an element is stored, and which class an array has.
_MATRIX, _COMPRESSED = 14, 15
_STORED_AS = {1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4", 7: "f4", 9: "f8", 12: "i8", 13: "u8"}
_CLASSES = {6: "f8", 7: "f4", 8: "i1", 9: "u1", 10: "i2", 11: "u2", 12: "i4", 13: "u4", 14: "i8", 15: "u8"}
_COMPLEX_FLAG = 0x800


def is_array_file(data: bytes) -> bool:
    """Whether `data` starts as a .npy or .mat file does."""
    return data.startswith((_NPY, *_MAT))


def load_arrays(source: Source, *, max_bytes: int = MAX_BYTES) -> dict[str, np.ndarray]:
    """The real, non-empty arrays of a file by name, in file order, with their shapes and types.

    A .npy file's one array is named "array"; a structured one gives each numeric field.
    `max_bytes` bounds both the file and the arrays.
    """
    data = read_bytes(source, max_bytes)
    if not is_array_file(data):
        raise InputError("This is not a .npy file, or a .mat file saved with -v6 or -v7.")
    try:
        arrays = _read_npy(data) if data.startswith(_NPY) else _read_mat(data, max_bytes)
    except InputError:
        raise
    except (ValueError, TypeError, LookupError, SyntaxError, TokenError, struct.error, zlib.error):
        raise InputError("The file is damaged or cut short. Save it again.") from None
    arrays = {name: array for name, array in arrays.items() if array.size and array.dtype.kind in "biuf"}
    if not arrays:
        raise InputError(
            "The file holds no array of real numbers. Save a plain numeric matrix: "
            "text, complex and sparse arrays, cells, structs and tables are not read."
        )
    return arrays


def _read_npy(data: bytes) -> dict[str, np.ndarray]:
    file, npy = io.BytesIO(data), np.lib.format
    read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    shape, fortran, dtype = read_header(file)
    if dtype.hasobject:
        raise InputError(
            "The array holds pickled Python objects, which are never opened. "
            "Save it as numbers: np.save(name, array.astype(float))."
        )
    if min(shape, default=0) < 0 or math.prod(shape) > len(data):
        raise ValueError
    array = np.frombuffer(data, dtype, math.prod(shape), file.tell())
    array = array.reshape(shape, order="F" if fortran else "C")
    fields = {name: array[name] for name in dtype.names} if dtype.names else {"array": array}
    return {name: field.astype(field.dtype.newbyteorder("=")) for name, field in fields.items()}


def _read_mat(data: bytes, max_bytes: int) -> dict[str, np.ndarray]:
    # Not scipy.io.loadmat: one wrong byte in a file crashes the whole process there.
    if not data.startswith(_MAT[0]):
        raise InputError(
            "This .mat file is in the HDF5 (-v7.3) or Octave text format, which is not read. "
            "Save it again with: save('data.mat', 'X', '-v7')"
        )
    order = {b"IM": "<", b"MI": ">"}[data[126:128]]
    too_large = InputError(f"The file's arrays are larger than the limit of {max_bytes / 1e6:,.0f} MB.")
    arrays: dict[str, np.ndarray] = {}
    room = max_bytes
    for count, (kind, body) in enumerate(_elements(memoryview(data)[128:], order)):
        if count == MAX_VARIABLES:
            raise InputError(f"The file holds more than {MAX_VARIABLES:,} variables. Save only the data.")
        if kind == _COMPRESSED:
            (size,) = struct.unpack_from(order + "I", zlib.decompressobj().decompress(body[:4096], 8), 4)
            if size > room:
                raise too_large
            kind, body = next(_elements(memoryview(zlib.decompressobj().decompress(body, size + 8)), order))
        variable = _numeric_variable(body, order) if kind == _MATRIX else None
        if variable is None:
            room -= len(body)
            continue
        name, stored, dtype = variable
        # MATLAB stores whole numbers in the smallest type that holds them.
        room -= max(len(body), stored.size * dtype.itemsize)
        if room < 0:
            raise too_large
        arrays[name] = stored.astype(dtype)
    return arrays


def _numeric_variable(body: memoryview, order: str) -> tuple[str, np.ndarray, np.dtype] | None:
    """The name, stored values and true type of a real array; None for anything else."""
    parts = _elements(body, order)
    absent = (0, memoryview(b""))
    (flags,) = struct.unpack_from(order + "I", next(parts, absent)[1])
    if flags & 0xFF not in _CLASSES or flags & _COMPLEX_FLAG:
        return None
    (_, shape), (_, name), (kind, values) = (next(parts, absent) for _ in range(3))
    if not name:  # MATLAB's own bookkeeping for objects
        return None
    sizes = np.frombuffer(shape, order + "u4")[:65].tolist()
    stored = np.frombuffer(values, order + _STORED_AS[kind]).reshape(sizes, order="F")
    return str(name, "latin-1"), stored, np.dtype(_CLASSES[flags & 0xFF])


def _elements(data: memoryview, order: str) -> Iterator[tuple[int, memoryview]]:
    """The type and body of each tagged element."""
    at = 0
    while at < len(data):
        kind, size = struct.unpack_from(order + "II", data, at)
        if kind >> 16:  # up to four bytes share the tag
            yield kind & 0xFFFF, data[at + 4 : at + 4 + (kind >> 16)]
            at += 8
        elif at + 8 + size > len(data):
            raise ValueError
        else:
            yield kind, data[at + 8 : at + 8 + size]
            at += 8 + size + (0 if kind == _COMPRESSED else -size % 8)
