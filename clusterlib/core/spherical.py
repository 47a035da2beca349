"""Spherical k-means (Coates and Ng 2012): each center is a unit vector, used at any scale and either sign."""

import numpy as np

from .jit import kernel
from .lloyd import unit_rows
from .wide import ProductCloud


class SphericalCloud(ProductCloud):
    """float32 points, each at the distance |x|^2 - (x.c)^2 from the line along its center."""

    def __init__(self, points: np.ndarray, weights: np.ndarray) -> None:
        super().__init__(points, weights)
        self._energies = np.einsum("ij,ij->i", points, points)
        self._projections = np.empty(len(points))

    def assign(self, centers: np.ndarray) -> tuple[float, int]:
        def choose(rows: slice, products: np.ndarray) -> int:
            outputs = self._labels[rows], self._projections[rows], self._distances[rows]
            return _choose_longest(products, products.view(np.int32), self._energies[rows], *outputs)

        return self._assign_blocks(self.points, centers, choose)

    def moved(self, centers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        # A step of power iteration, which cannot raise the error. Adding the old center damps small clusters.
        sums = self._sums(self.points, self._projections * self.weights, len(centers))
        return unit_rows(sums + centers), np.flatnonzero(
            np.bincount(self._labels, minlength=len(centers)) == 0
        )

    def project(self, centers: np.ndarray) -> np.ndarray:
        return unit_rows(centers)

    def survey(self, centers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        self.assign(centers)
        squares = np.square(self.points @ centers.T.astype(np.float32))
        squares[np.arange(len(squares)), self._labels] = 0
        margins = self._projections**2 - squares.max(axis=1)
        errors = np.bincount(self._labels, self._distances * self.weights, len(centers))
        return errors, np.bincount(self._labels, margins * self.weights, len(centers))


@kernel
def _choose_longest(
    products: np.ndarray,
    bits: np.ndarray,
    energies: np.ndarray,
    labels: np.ndarray,
    projections: np.ndarray,
    distances: np.ndarray,
) -> int:
    changed = 0
    for i in range(len(bits)):
        # Without their sign bit, floats sort as integers do, and only an integer maximum vectorizes.
        row, best = bits[i], 0
        for center in range(len(row)):
            best = max(best, (np.int64(row[center] & 0x7FFFFFFF) << 32) - center)
        label = -best & 0xFFFFFFFF
        changed += labels[i] != label
        labels[i], projections[i] = label, products[i, label]
        distances[i] = max(energies[i] - projections[i] ** 2, 0.0)
    return changed
