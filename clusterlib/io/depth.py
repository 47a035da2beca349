"""Samples of more than 8 bits: which range of them becomes 0..255."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..core.threads import map_spans
from .decoding import Raster

ValueRange = tuple[float, float]

# Rasters mark missing data with the most negative float32 as often as with NaN.
_LARGEST_REAL = 1e38
_STRIP = 1 << 17


@dataclass(frozen=True)
class Extent:
    """The lowest and highest visible samples of a picture, and the value that its type means as white."""

    low: float
    high: float
    white: float
    is_gray: bool


def missing(colors: np.ndarray) -> np.ndarray | None:
    """Which pixels hold no number, or None if all do."""
    if colors.dtype.kind != "f" or max(-float(colors.min()), float(colors.max())) < _LARGEST_REAL:
        return None
    return ~(np.abs(colors) < np.float32(_LARGEST_REAL)).all(axis=2)


def extent(raster: Raster) -> Extent | None:
    """None if no pixel is visible."""
    colors = raster.colors
    white = 1.0 if colors.dtype.kind == "f" else float(np.iinfo(colors.dtype).max)
    if raster.model in ("cmyk", "lab"):  # stretching inks or opponent axes would change the hues
        return Extent(0.0, white, white, False)
    hidden = missing(colors)
    if raster.alpha is not None and raster.alpha.min() == 0:
        hidden = raster.alpha == 0 if hidden is None else hidden | (raster.alpha == 0)
    shown = colors if hidden is None else colors[~hidden]
    if shown.size == 0:
        return None
    return Extent(float(shown.min()), float(shown.max()), white, raster.model == "gray")


def choose_range(extents: Sequence[Extent]) -> ValueRange:
    """The type's own range if the values make good use of it, or else their lowest and highest."""
    low, high = min(each.low for each in extents), max(each.high for each in extents)
    white = max(each.white for each in extents)
    if low == high:
        return min(low, 0.0), max(high, white)
    # A color picture of pale tints is not narrow: stretching it would turn them into strong colors.
    used = high - low if all(each.is_gray for each in extents) else high
    # Resampling leaves floats a little outside 0..1.
    fits = low >= -0.02 * (white == 1) and high <= 1.02 * white
    return (0.0, white) if fits and used >= white / 4 else (low, high)


def rescale(colors: np.ndarray, value_range: ValueRange, dtype: type[np.unsignedinteger]) -> np.ndarray:
    """`colors` with `value_range` spread over all of `dtype`. Values outside it are clipped."""
    (low, high), top = value_range, np.iinfo(dtype).max
    scaled = np.empty(colors.shape, dtype)

    def levels(values: np.ndarray) -> np.ndarray:
        # fmax also turns NaN into the low end.
        inside = np.fmin(np.fmax(values, low, dtype=np.float64), high)
        return np.rint((inside - low) / (high - low) * top).astype(dtype)

    convert = levels(np.arange(1 << 16)).take if colors.dtype == np.uint16 else levels

    def fill(start: int, stop: int) -> None:
        scaled[start:stop] = convert(colors[start:stop])

    map_spans(fill, len(colors), max(1, _STRIP // colors.shape[1]))
    return scaled


def describe(dtype: np.dtype, value_range: ValueRange) -> str:
    """The note on how values of `dtype` became 8 bits."""
    is_float = dtype.kind == "f"
    kind = "Floating-point" if is_float else f"{8 * dtype.itemsize}-bit"
    low, high = (f"{value:,.6g}" for value in value_range)
    if value_range == (0, 1 if is_float else np.iinfo(dtype).max):
        return f"{kind} values were scaled to 8 bits from their full range, {low} to {high}."
    return f"{kind} values from {low} to {high} were stretched to fill 0 to 255."
