"""cl.kmeans beside scikit-learn with ten restarts: python -m benchmarks.kmeans FOLDER_OF_CSVS"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn.cluster import KMeans

import clusterlib as cl

from .harness import print_table, timed

SEEDS = 20


def data_sets(folder: Path) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """Name, points and true labels: the published sets, then generated ones like A3, Birch and Dim."""
    for name in ("s1", "s3", "a1", "unbalance"):
        table = np.loadtxt(folder / f"{name}.csv", delimiter=",", skiprows=1)
        yield name, table[:, :2].copy(), table[:, 2]
    random = np.random.default_rng(0)
    along = np.arange(100.0)
    for name, centers, spread, size in [
        ("scattered", random.uniform(0, 60, (50, 2)), 1.0, 150),
        ("grid", np.column_stack([along // 10, along % 10]), 0.24, 1000),
        ("sine", np.column_stack([along, 8 * np.sin(along / 5)]), 0.15, 1000),
        ("32-D", random.uniform(0, 10, (16, 32)), 1.0, 640),
    ]:
        labels = random.permutation(np.repeat(np.arange(len(centers)), size))
        yield name, centers[labels] + random.normal(0, spread, (len(labels), centers.shape[1])), labels


def compare(name: str, points: np.ndarray, truth: np.ndarray) -> list[object]:
    means = np.array([points[truth == label].mean(axis=0) for label in np.unique(truth)])
    k = len(means)
    ours, _ = timed(lambda: cl.kmeans(points, k))
    theirs, rival = timed(lambda: KMeans(k, n_init=10, random_state=0).fit(points))
    inertias = [cl.kmeans(points, k, seed=seed).inertia for seed in range(SEEDS)]
    best = min(*inertias, rival.inertia_, KMeans(k, init=means, tol=0).fit(points).inertia_)
    times = [f"{1000 * ours:.1f}", f"{1000 * theirs:.0f}", f"{theirs / ours:.1f}x"]
    return [
        name,
        f"{len(points):,}",
        k,
        *times,
        f"{max(inertias) / best - 1:.3%}",
        f"{rival.inertia_ / best - 1:.3%}",
    ]


if __name__ == "__main__":
    header = ["Set", "Points", "k", "Ours, ms", "scikit-learn, ms", "Speed", "Our worst excess", "Its excess"]
    print_table(header, [compare(*data) for data in data_sets(Path(sys.argv[1]))])
