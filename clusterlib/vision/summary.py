"""Images as short lists of weighted points, which is all that fitting a segmentation needs."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from ..core.checks import as_image, random_state
from ..core.errors import InputError
from .features import Features, PixelFeatures, cut_out
from .histogram import color_histogram
from .roi import Region, as_region

MAX_POINTS = 1 << 15

# Hashes a grid cell's coordinates to one number.
_MIXERS = np.random.default_rng(0).integers(1 << 62, size=16) * 2 + 1


@dataclass(frozen=True, eq=False)
class Summary:
    """At most about MAX_POINTS points that stand for one image or many."""

    features: Features
    region: Region | None
    points: np.ndarray  # float32 (m, d)
    colors: np.ndarray  # the mean sRGB color of each point's pixels
    pixels: np.ndarray  # how many pixels each point stands for
    weights: np.ndarray  # how much each point counts in the fit; see `combine`
    scatter: float = 0.0  # the pixels' summed squared distances to their points, where known
    cell: float = 0.0  # the side of the grid on which points were merged


def summarize(
    image: ArrayLike, features: Features | None = None, *, region: ArrayLike | None = None, seed: int = 0
) -> Summary:
    """One image's part in `fit_model`: its color histogram or, with position or texture, a sample."""
    corners = as_region(region)
    return summarize_pixels(PixelFeatures(as_image(image), features or Features(), corners), seed)


def summarize_pixels(pixels: PixelFeatures, seed: int) -> Summary:
    """`summarize` for an image that is already prepared."""
    features, random = pixels.features, random_state(seed)
    if features.is_color_only:
        image = pixels.image if pixels.region is None else cut_out(pixels.image, pixels.counted)
        # In a and b, or as directions, colors lie closer together, so the bins must be finer.
        histogram = color_histogram(image, at_least=4096 if features.holds_color else 8192)
        colors, counts = histogram.colors, histogram.counts
        # The exact colors take the same route as the pixels will, and so lie at distance zero.
        planes = features.of_colors(colors.astype(np.uint8) if histogram.exact else colors)
    else:
        places = pixels.sample(MAX_POINTS, random)
        colors, planes = pixels.colors[places, :3].astype(np.float32), pixels.at(places)
        counts = np.full(len(places), pixels.count / len(places))
    summary = Summary(features, pixels.region, planes.T.copy(), colors, counts, counts / pixels.count)
    return _thinned([summary]) if features.is_color_only and len(counts) > MAX_POINTS else summary


def combine(summaries: Iterable[Summary]) -> Summary:
    """Many summaries as one of the same size. They are read one at a time.

    Every image counts alike, whatever its size. A point's shares in different images add in quadrature:
    what 100 images hold counts 10 times as much as what one holds, not 100 times. So a class that occurs in
    a single image is not drowned, and yet one odd photo cannot outvote the rest.
    """
    total = None
    for summary in summaries:
        if total is not None and (summary.features, summary.region) != (total.features, total.region):
            raise InputError("All summaries must be made with the same features and region.")
        total = summary if total is None else _thinned([total, summary])
    if total is None:
        raise InputError("There is no image to fit a model to.")
    return total


def _thinned(parts: list[Summary]) -> Summary:
    """The points of all parts, merged on a grid just coarse enough. Rare colors keep their own cells."""
    points, colors, pixels = (
        np.concatenate([getattr(part, name) for part in parts]) for name in ("points", "colors", "pixels")
    )
    cell = max(part.cell for part in parts)
    while True:
        coordinates = np.floor(points / cell) if cell else (points + np.float32(0)).view(np.int32)
        keys, bins = np.unique(coordinates.astype(np.int64) @ _MIXERS[: points.shape[1]], return_inverse=True)
        if len(keys) <= MAX_POINTS:
            break
        cell = cell * 1.3 if cell else float(np.ptp(points, axis=0).max()) / 128
    counts = np.bincount(bins, pixels)

    def means(rows: np.ndarray) -> np.ndarray:
        sums = [np.bincount(bins, pixels * column) / counts for column in rows.T]
        return np.column_stack(sums).astype(np.float32)

    merged = means(points)
    own_bins = np.split(bins, np.cumsum([len(part.points) for part in parts[:-1]], dtype=int))
    shares = [np.bincount(own, part.weights, len(keys)) for own, part in zip(own_bins, parts, strict=True)]
    lost = float(np.einsum("ij,i->", (points - merged[bins]) ** 2, pixels))
    return replace(
        parts[0],
        points=merged,
        colors=means(colors),
        pixels=counts,
        weights=np.linalg.norm(shares, axis=0),
        scatter=lost + sum(part.scatter for part in parts),
        cell=cell,
    )
