"""Scoring a segmenter on the Berkeley segmentation set (Martin, Fowlkes, Tal and Malik 2001).

The folder holds ID.jpg and ID.npz, whose `segmentations` array is annotators x height x width.
"""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image
from skimage.segmentation import felzenszwalb

from clusterlib.core.scores import compare_labels

HALVES = {"tuning": slice(0, None, 2), "held-out": slice(1, None, 2), "all": slice(None)}
HEADER = ("Method", "Covering", "PRI", "VI (bits)", "Regions", "ms an image")

Example = tuple[np.ndarray, np.ndarray]  # the image, and its annotators' labels


@dataclass(frozen=True)
class Score:
    """Means over the images."""

    covering: float
    pri: float
    vi: float
    regions: float
    seconds: float

    def row(self, name: str) -> list[str]:
        """The cells that go under `HEADER`."""
        quality = [f"{value:.3f}" for value in (self.covering, self.pri, self.vi)]
        return [name, *quality, f"{self.regions:.0f}", f"{1000 * self.seconds:.0f}"]


def load(folder: str | Path, half: str = "held-out") -> list[Example]:
    """Every second image by name: the "tuning" half, the "held-out" half, or "all"."""
    paths = sorted(Path(folder).glob("*.jpg"))[HALVES[half]]
    if not paths:
        raise SystemExit(f"{folder} holds no BSDS images.")
    return [
        (np.array(Image.open(path)), np.load(path.with_suffix(".npz"))["segmentations"]) for path in paths
    ]


def score(segmenter: Callable[[np.ndarray], np.ndarray], examples: Sequence[Example]) -> Score:
    """Score a function from an image to its labels, after one call to warm it up."""
    segmenter(examples[0][0])
    rows = []
    for image, truths in examples:
        start = time.perf_counter()
        labels = segmenter(image)
        seconds = time.perf_counter() - start
        match = compare_labels(labels, truths)
        rows.append((match.covering, match.pri, match.vi, len(np.unique(labels)), seconds))
    return Score(*map(float, np.mean(rows, axis=0)))


def rival(image: np.ndarray) -> np.ndarray:
    """scikit-image's Felzenszwalb, at settings tuned for this set."""
    return felzenszwalb(image, 500, 0.8, 1000)
