"""Arrays to PNG bytes, with no metadata.

A general encoder searches for repeated strings, which a quantized photo hardly has: there, runs in the
difference from the row above are both smaller and many times quicker. Dithering and drawings are the other
way around. So a few rows are compressed each way, and the best way is used for the whole picture.
"""

import struct
import zlib
from typing import Any

import imagecodecs
import numpy as np
from PIL import Image

from ..core.checks import as_integer
from ..core.errors import InputError
from ..core.jit import kernel
from ..core.threads import map_spans, parallel_map

_GRAY, _RGB, _INDEXED, _RGBA = 0, 2, 3, 6  # PNG's color types
_NONE, _UP, _PAETH = 0, 2, 4  # PNG's filters
# A filter, and whether only runs are coded.
_WAYS = ((_UP, True), (_PAETH, True), (_NONE, False), (_UP, False))
_SPAN_BYTES = 1 << 19
_TRIAL_BANDS, _TRIAL_BYTES = 8, 1 << 14


def indexed_png(labels: np.ndarray, palette: np.ndarray, *, level: int = 6) -> bytes:
    """Integer `labels` (H, W) as a PNG whose pixel values they are, at the fewest bits that hold them.

    `palette` has up to 256 RGB or RGBA rows. `level` runs from 1 (quickest, for previews) to 9.
    """
    labels, palette = np.asarray(labels), np.asarray(palette, np.uint8)
    if palette.ndim != 2 or palette.shape[1] not in (3, 4) or not 1 <= len(palette) <= 256:
        raise InputError(f"A PNG's palette must be 1 to 256 RGB or RGBA colors, not shape {palette.shape}.")
    if labels.ndim != 2 or labels.size == 0 or labels.dtype.kind not in "biu":
        raise InputError(f"labels must be whole numbers of shape (H, W), not {labels.dtype} {labels.shape}.")
    if labels.max() >= len(palette) or (labels.dtype.kind == "i" and labels.min() < 0):
        raise InputError(f"labels must be from 0 to {len(palette) - 1}, to match the palette.")
    bits = next(bits for bits in (1, 2, 4, 8) if len(palette) <= 1 << bits)
    rows = np.ascontiguousarray(labels, np.uint8)
    if bits < 8:
        packed = Image.frombuffer("P", rows.shape[::-1], rows, "raw", "P", 0, 1).tobytes("raw", f"P;{bits}")
        rows = np.frombuffer(packed, np.uint8).reshape(len(rows), -1)
    chunks = _chunk(b"PLTE", palette[:, :3].tobytes())
    if opacities := palette[:, 3:].tobytes().rstrip(b"\xff"):
        chunks += _chunk(b"tRNS", opacities)
    return _png(labels.shape, bits, _INDEXED, chunks, _compress(rows, 1, level, _NONE))


def plain_png(array: np.ndarray, *, level: int = 6) -> bytes:
    """A uint8 gray, RGB or RGBA array, a uint16 gray array or a boolean mask as a PNG."""
    array = np.asarray(array)
    kind = {(): _GRAY, (3,): _RGB, (4,): _RGBA}.get(array.shape[2:])
    types = (np.uint8, np.uint16, np.bool_) if kind == _GRAY else (np.uint8,)
    if kind is None or array.ndim < 2 or array.size == 0 or array.dtype not in types:
        raise InputError(
            f"A PNG holds uint8 gray, RGB or RGBA, uint16 gray or a mask, not {array.dtype} {array.shape}."
        )
    if array.dtype == np.bool_:
        return _png(array.shape, 1, kind, b"", _compress(np.packbits(array, axis=1), 1, level, _NONE))
    rows = np.ascontiguousarray(array, array.dtype.newbyteorder(">")).reshape(len(array), -1).view(np.uint8)
    body = _compress(rows, rows.shape[1] // array.shape[1], level, _UP)
    return _png(array.shape, 8 * array.itemsize, kind, b"", body)


def _png(shape: tuple[int, ...], bits: int, kind: int, chunks: bytes, body: bytes) -> bytes:
    header = _chunk(b"IHDR", struct.pack(">IIBBBBB", shape[1], shape[0], bits, kind, 0, 0, 0))
    return b"".join([b"\x89PNG\r\n\x1a\n", header, chunks, _chunk(b"IDAT", body), _chunk(b"IEND", b"")])


def _chunk(name: bytes, body: bytes) -> bytes:
    check = imagecodecs.deflate_crc32(body, zlib.crc32(name))
    return b"".join([struct.pack(">I4s", len(body), name), body, struct.pack(">I", check)])


def _compress(rows: np.ndarray, pixel_bytes: int, level: int, quick_filter: int) -> bytes:
    """The zlib stream of `rows`, each led by the number of its filter."""
    level = as_integer(level, "level", 0, 9)
    rows = np.ascontiguousarray(rows).view()
    rows.flags.writeable = False
    method, runs_only = _best_way(rows, pixel_bytes, level) if level > 1 else (quick_filter, False)
    filtered = np.empty((len(rows), rows.shape[1] + 1), np.uint8)

    def prepare(top: int, bottom: int) -> bytes:
        _filter(rows, top, pixel_bytes, method, filtered[top:bottom])
        return _code_runs(filtered[top:bottom], is_last=bottom == len(rows)) if runs_only else b""

    pieces = map_spans(prepare, len(rows), max(1, _SPAN_BYTES // rows.shape[1]))
    data: Any = filtered.ravel()  # the stubs of imagecodecs know no arrays
    if runs_only:
        return b"".join([b"\x78\x01", *pieces, struct.pack(">I", imagecodecs.deflate_adler32(data))])
    return bytes(imagecodecs.deflate_encode(data, level))


def _best_way(rows: np.ndarray, pixel_bytes: int, level: int) -> tuple[int, bool]:
    # Bands are tall enough for ordered dithering to repeat in them.
    height = min(len(rows), max(16, _TRIAL_BYTES // rows.shape[1]))
    count = min(_TRIAL_BANDS, max(1, len(rows) // (4 * height)))
    tops = (2 * np.arange(count) + 1) * (len(rows) - height) // (2 * count)

    def size(way: tuple[int, bool]) -> int:
        bands = np.empty((count, height, rows.shape[1] + 1), np.uint8)
        for top, band in zip(tops, bands, strict=True):
            _filter(rows, top, pixel_bytes, way[0], band)
        trial: Any = bands.ravel()
        return len(_code_runs(trial, is_last=True) if way[1] else imagecodecs.deflate_encode(trial, level))

    return _WAYS[np.argmin(parallel_map(size, _WAYS))]


def _code_runs(data: np.ndarray, *, is_last: bool) -> bytes:
    """A piece of a deflate stream. It ends on a whole byte, so pieces can be made apart and joined."""
    coder = zlib.compressobj(wbits=-15, memLevel=9, strategy=zlib.Z_RLE)
    return coder.compress(data.data) + coder.flush(zlib.Z_FINISH if is_last else zlib.Z_SYNC_FLUSH)


@kernel
def _filter(rows: np.ndarray, top: int, step: int, method: int, filtered: np.ndarray) -> None:
    width = rows.shape[1]
    for y in range(len(filtered)):
        row, out = rows[top + y], filtered[y, 1:]
        if method == _NONE or top + y == 0:
            filtered[y, 0] = _NONE
            for x in range(width):
                out[x] = row[x]
            continue
        above = rows[top + y - 1]
        filtered[y, 0] = method
        for x in range(width if method == _UP else step):
            out[x] = row[x] - above[x]
        if method == _PAETH:
            here, over, rest = row[step:], above[step:], out[step:]
            for x in range(width - step):
                left, up, corner = np.int16(row[x]), np.int16(over[x]), np.int16(above[x])
                across, down = np.int16(up - corner), np.int16(left - corner)
                to_left, to_up = np.int16(abs(across)), np.int16(abs(down))
                to_corner = np.int16(abs(np.int16(across + down)))
                other = up if to_up <= to_corner else corner
                rest[x] = here[x] - (left if (to_left <= to_up) & (to_left <= to_corner) else other)
