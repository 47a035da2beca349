"""The assignment step for many dimensions: blocked matrix products."""

import numpy as np

from .jit import summing_kernel
from .lloyd import Cloud, unit_rows

# Products are made this many values at a time, so that they are still in cache when they are read.
_BLOCK_VALUES = 1 << 19


class WideCloud(Cloud):
    """Nearest centers from |x - c|^2 = |x|^2 - 2 x.c + |c|^2."""

    def __init__(self, points: np.ndarray, weights: np.ndarray, *, unit: bool = False) -> None:
        self.points, self.weights, self._unit = points, weights, unit
        # The expansion cancels badly far from zero, so the data is centered first.
        self._origin = points.mean(axis=0, dtype=np.float64).astype(points.dtype)
        self._centered = points - self._origin
        self._labels = np.empty(len(points), np.int32)
        self._distances, self._margins = np.empty((2, len(points)))

    def restart(self, k: int) -> None:
        self._labels.fill(-1)

    def assign(self, centers: np.ndarray) -> tuple[float, int]:
        shifted = (centers - self._origin).astype(self.points.dtype)
        halves = np.einsum("ij,ij->i", shifted, shifted) / 2
        self._sums, self._mass = np.zeros(centers.shape), np.zeros(len(centers))
        changed, size = 0, max(64, _BLOCK_VALUES // len(centers))
        for start in range(0, len(self.points), size):
            rows = slice(start, start + size)
            block = self._centered[rows]
            outputs = self._labels[rows], self._distances[rows], self._margins[rows], self._sums, self._mass
            changed += _tally(block, self.weights[rows], shifted, block @ shifted.T, halves, *outputs)
        return float((self._distances * self.weights).sum()), changed

    def moved(self, centers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        means, filled = centers.copy(), self._mass > 0
        means[filled] = self._origin + self._sums[filled] / self._mass[filled, None]
        return self.project(means), np.flatnonzero(~filled)

    def project(self, centers: np.ndarray) -> np.ndarray:
        return unit_rows(centers) if self._unit else centers

    def labels(self) -> np.ndarray:
        return self._labels.copy()

    def distances(self) -> np.ndarray:
        return self._distances.copy()

    def survey(self, centers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        self.assign(centers)
        errors = np.bincount(self._labels, self._distances * self.weights, len(centers))
        return errors, np.bincount(self._labels, self._margins * self.weights, len(centers))


@summing_kernel
def _tally(
    points: np.ndarray,
    weights: np.ndarray,
    centers: np.ndarray,
    products: np.ndarray,
    halves: np.ndarray,
    labels: np.ndarray,
    distances: np.ndarray,
    margins: np.ndarray,
    sums: np.ndarray,
    mass: np.ndarray,
) -> int:
    changed = 0
    for i in range(len(points)):
        label, best, second = 0, np.inf, np.inf
        for center in range(len(centers)):
            score = halves[center] - products[i, center]
            if score < second:
                second = max(score, best)
                if score < best:
                    label, best = center, score
        distance, weight = 0.0, weights[i]
        for axis in range(points.shape[1]):
            distance += (points[i, axis] - centers[label, axis]) ** 2
            sums[label, axis] += weight * points[i, axis]
        mass[label] += weight
        changed += labels[i] != label
        labels[i], distances[i], margins[i] = label, distance, 2 * (second - best)
    return changed
