"""Give every pixel its palette entry, with or without dithering."""

import numpy as np

from ..core.jit import kernel
from ..core.nearest import nearest_in_planes
from ..core.progress import Progress, silent
from ..core.threads import map_spans
from .dither import diffused, ordered
from .opacity import coordinates

DITHERS = ("none", "floyd-steinberg", "ordered")

_SPAN = 1 << 16
# Error diffusion runs in bands, each started a few rows early so that no seam shows.
_BAND, _RUN_IN = 128, 8


def remap(
    image: np.ndarray,
    palette: np.ndarray,
    space: str,
    soft: bool,
    dither: str = "none",
    strength: float = 1.0,
    progress: Progress = silent,
) -> tuple[np.ndarray, np.ndarray]:
    """A checked image's uint8 labels in an RGBA `palette`, and each entry's pixel count.

    Opacity counts in the distance if `soft`. If the image has hidden pixels, the last entry must be clear.
    """
    height, width, channels = image.shape
    solid = np.flatnonzero(palette[:, 3] == 255)
    usable = np.arange(len(palette)) if soft else solid if len(solid) else np.flatnonzero(palette[:, 3])
    centers = coordinates(palette[usable], space, soft).T
    pixels, labels = image.reshape(-1, channels), np.empty(height * width, np.uint8)
    dither = dither if strength > 0 and len(centers) > 1 else "none"

    def span(start: int, stop: int) -> np.ndarray:
        early = min(start, _RUN_IN * width) if dither == "floyd-steinberg" else 0
        planes = coordinates(pixels[start - early : stop], space, soft)
        if dither == "none":
            found, _ = nearest_in_planes(planes, centers)
        elif dither == "ordered":
            found = ordered(planes, centers, start, width, strength)
        else:
            found = diffused(planes, centers, width, strength)[early:]
        if usable[-1] >= len(usable):
            found = usable.astype(np.int32).take(found)
        if channels == 4:
            alpha = pixels[start:stop, 3]
            if soft and len(solid) and (wrong := (alpha == 255) & (palette[:, 3].take(found) < 255)).any():
                found[wrong] = solid[
                    nearest_in_planes(planes[:, early:].compress(wrong, axis=1), centers[solid])[0]
                ]
            found[alpha == 0] = len(palette) - 1
        return _store(found, labels[start:stop])

    size = _BAND * width if dither == "floyd-steinberg" else _SPAN
    counts = np.add.reduce(map_spans(span, len(labels), size, progress))
    return labels.reshape(height, width), counts[: len(palette)]


@kernel
def _store(found: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Copy the labels to bytes, and count them."""
    for i in range(len(found)):
        labels[i] = found[i]
    # Four tallies, so that a run of one label does not wait on a single counter.
    tallies = np.zeros((4, 256), np.int64)
    for i in range(len(labels) // 4):
        for lane in range(4):
            tallies[lane, labels[4 * i + lane]] += 1
    for i in range(len(labels) // 4 * 4, len(labels)):
        tallies[0, labels[i]] += 1
    for label in range(256):
        tallies[0, label] += tallies[1, label] + tallies[2, label] + tallies[3, label]
    return tallies[0]
