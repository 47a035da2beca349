"""Arrays to PNG bytes, with no metadata."""

import io

import numpy as np
from PIL import Image


def indexed_png(labels: np.ndarray, palette: np.ndarray, *, level: int = 6) -> bytes:
    """`labels` (H, W) as a PNG with a uint8 `palette` of up to 256 RGB or RGBA rows."""
    palette = np.asarray(palette, np.uint8)
    image = Image.fromarray(np.asarray(labels, np.uint8))
    image.putpalette(palette.tobytes(), "RGBA"[: palette.shape[1]])
    return _save(image, level)


def plain_png(array: np.ndarray, *, level: int = 6) -> bytes:
    """A uint8 gray, RGB or RGBA array, a uint16 gray array or a boolean mask as a PNG."""
    return _save(Image.fromarray(array), level)


def _save(image: Image.Image, level: int) -> bytes:
    stream = io.BytesIO()
    image.save(stream, "PNG", compress_level=level)
    return stream.getvalue()
