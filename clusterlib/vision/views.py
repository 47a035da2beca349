"""Pictures of a label image. Pixels that are left out come out transparent or faded."""

import numpy as np
from numpy.typing import ArrayLike

from ..core.checks import as_image, as_integer, as_number
from ..core.threads import map_spans
from .color import from_space
from .labels import as_labels

# Okabe and Ito's seven colors, then five of Paul Tol's; both sets are made for color-blind readers.
_SAFE_COLORS = "0072B2 E69F00 009E73 CC79A7 56B4E9 D55E00 F0E442 332288 882255 BBBBBB 999933 FFAABB"
_LINE = (255, 235, 0, 255)
_FADED = 40  # the opacity, of 255, of what is not in view
_SPAN = 1 << 18


def distinct_colors(count: int) -> np.ndarray:
    """`count` uint8 colors that tell classes apart. Class n has the same color whatever the count."""
    safe = np.frombuffer(bytes.fromhex(_SAFE_COLORS), np.uint8).reshape(-1, 3)
    # Irrational steps through hue, lightness and chroma keep consecutive classes far apart.
    hue, lightness, chroma = (np.arange(max(0, count - len(safe))) * [[0.381966], [0.754878], [0.56984]]) % 1
    around = (8 + 7 * chroma) * np.exp(2j * np.pi * hue)
    more = from_space(np.column_stack([50 + 38 * lightness, around.real, around.imag]), "oklab")
    return np.concatenate([safe[:count], more])


def paint(labels: np.ndarray, palette: np.ndarray) -> np.ndarray:
    """An RGBA picture with each class in its color. Labels beyond the palette are transparent."""
    table = np.zeros((len(palette) + 1, 4), np.uint8)
    table[:-1, :3], table[:-1, 3] = palette[:, :3], 255
    packed, flat = table.view(np.uint32)[:, 0], labels.reshape(-1)
    # Read as unsigned, negative labels are beyond the palette too.
    flat = flat.view(f"u{flat.itemsize}") if flat.itemsize < 8 else np.where(flat < 0, len(palette), flat)
    picture = np.empty(labels.size, np.uint32)
    map_spans(
        lambda start, stop: packed.take(flat[start:stop], out=picture[start:stop], mode="clip"),
        labels.size,
        _SPAN,
    )
    return picture.view(np.uint8).reshape(*labels.shape, 4)


def borders(labels: np.ndarray, thickness: int = 1) -> np.ndarray:
    """True along the lines where the label changes."""
    lines = np.zeros(labels.shape, bool)
    lines[:, :-1] = labels[:, :-1] != labels[:, 1:]
    lines[:-1] |= labels[:-1] != labels[1:]
    for step in range(thickness - 1):
        for view in (lines, lines.T):
            view = view[::-1] if step % 2 else view  # grow to each side in turn
            view[1:] |= view[:-1].copy()
    return lines


def overlay(
    image: ArrayLike,
    labels: ArrayLike,
    palette: np.ndarray | None = None,
    *,
    opacity: float = 0.45,
    thickness: int | None = None,
) -> np.ndarray:
    """The image with each class outlined and, given a palette, tinted in its color.

    By default the lines are one pixel thick for each 1,500 pixels of the longer side.
    """
    pixels = as_image(image)
    checked, count = as_labels(labels, pixels, None if palette is None else len(palette))
    thickness = max(1, round(max(checked.shape) / 1500)) if thickness is None else thickness
    lines = borders(checked, as_integer(thickness, "thickness", 1, 100))
    picture = _faded(pixels, (checked >= 0) & (checked < count))
    packed = picture.view(np.uint32)[:, :, 0]
    if palette is None:
        np.copyto(packed, np.array(_LINE, np.uint8).view(np.uint32), where=lines)
    else:
        tint, share = paint(checked, palette), round(256 * as_number(opacity, "opacity", 0, 1))

        def blend(start: int, stop: int) -> None:
            under, over = picture[start:stop], tint[start:stop]
            mixed = (under * np.uint16(256 - share) + over * np.uint16(share) + 128 >> 8).astype(np.uint8)
            solid = over.view(np.uint32)[:, :, 0]
            tinted = np.where(lines[start:stop], solid, mixed.view(np.uint32)[:, :, 0])
            np.copyto(packed[start:stop], tinted, where=solid != 0)

        map_spans(blend, len(picture), max(1, _SPAN // picture.shape[1]))
    return _without_needless_alpha(picture)


def isolate(image: ArrayLike, mask: np.ndarray) -> np.ndarray:
    """An RGBA picture of the image where `mask` is true, with the rest faded."""
    return _faded(as_image(image), mask)


def _faded(pixels: np.ndarray, kept: np.ndarray) -> np.ndarray:
    picture = np.empty((*kept.shape, 4), np.uint8)
    for channel in range(3):  # several times quicker than copying three channels at once
        picture[:, :, channel] = pixels[:, :, channel]
    alpha = np.maximum(kept * np.uint8(255), np.uint8(_FADED))
    picture[:, :, 3] = np.minimum(alpha, pixels[:, :, 3]) if pixels.shape[2] == 4 else alpha
    return picture


def _without_needless_alpha(picture: np.ndarray) -> np.ndarray:
    if picture[:, :, 3].min() < 255:
        return picture
    return np.stack([picture[:, :, channel] for channel in range(3)], axis=-1)
