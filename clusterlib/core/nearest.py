"""Exact nearest centers in few dimensions.

Points are stored as planes, (d, n), and taken a block at a time. A block's bounding box rules out most
centers, and the rest are compared with all its points in a loop that vectorizes. The closer together a
block's points lie, as a photo's neighboring pixels do, the less is left to compare.
"""

import numpy as np

from .jit import inline, kernel

BLOCK = 128


def nearest_in_planes(
    planes: np.ndarray, centers: np.ndarray, labels: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Each point's nearest center (int32; the first, on a tie) and its squared distance, on this thread."""
    count = planes.shape[1]
    labels = np.empty(count, np.int32) if labels is None else labels
    distances = np.empty(count, planes.dtype)
    columns = np.ascontiguousarray(centers.T, planes.dtype)
    search(planes, bounding_boxes(planes), columns, 0, count, labels, distances, distances[:0])
    return labels, distances


@kernel
def bounding_boxes(planes: np.ndarray) -> np.ndarray:
    """(blocks, 2, d): the middle and the half-width of each block."""
    dimensions, count = planes.shape
    boxes = np.empty(((count + BLOCK - 1) // BLOCK, 2, dimensions), planes.dtype)
    tile = np.empty((dimensions, BLOCK), planes.dtype)
    low, high = np.empty(16, planes.dtype), np.empty(16, planes.dtype)
    for block in range(len(boxes)):
        _load(planes, block * BLOCK, tile)
        for axis in range(dimensions):
            # Sixteen running extremes vectorize where one would not.
            for lane in range(16):
                least = most = tile[axis, lane]
                for row in range(1, BLOCK // 16):
                    value = tile[axis, 16 * row + lane]
                    least = value if value < least else least
                    most = value if value > most else most
                low[lane], high[lane] = least, most
            least, most = low[0], high[0]
            for lane in range(1, 16):
                least = low[lane] if low[lane] < least else least
                most = high[lane] if high[lane] > most else most
            boxes[block, 0, axis] = (least + most) / 2
            boxes[block, 1, axis] = max(most - boxes[block, 0, axis], boxes[block, 0, axis] - least)
    return boxes


@inline
def _load(planes: np.ndarray, start: int, tile: np.ndarray) -> None:
    """Copy a block, so that loops over it have a fixed length. A short block repeats its last point."""
    # Unsigned, or the check for negative indices stops vectorization.
    first, last = np.uint64(start), np.uint64(planes.shape[1] - 1)
    for axis in range(len(planes)):
        if start + BLOCK <= planes.shape[1]:
            for i in range(BLOCK):
                tile[axis, i] = planes[axis, first + np.uint64(i)]
        else:
            for i in range(BLOCK):
                tile[axis, i] = planes[axis, min(first + np.uint64(i), last)]


@inline
def _shortlist(
    boxes: np.ndarray, block: int, columns: np.ndarray, rank: int, work: np.ndarray, chosen: np.ndarray
) -> int:
    """List the centers that can be among the `rank` (1 or 2) nearest of some point in the box."""
    dimensions, k = columns.shape
    for center in range(k):
        work[0, center] = 0
        work[2, center] = -np.inf
    for axis in range(dimensions):
        middle = boxes[block, 0, axis]
        for center in range(k):
            work[0, center] += (columns[axis, center] - middle) ** 2
    previous = -1
    for _ in range(rank):
        pivot, least = 0, np.inf
        for center in range(k):
            if work[0, center] < least and center != previous:
                pivot, least = center, work[0, center]
        previous = pivot
        # How much nearer than the pivot a center gets, at the corner of the box that favors it most.
        base = work[0, pivot]
        for center in range(k):
            work[1, center] = base
        for axis in range(dimensions):
            half, at = boxes[block, 1, axis], columns[axis, pivot]
            for center in range(k):
                work[1, center] += (half + half) * abs(columns[axis, center] - at)
        for center in range(k):
            lead = work[1, center] * np.float32(1.0001) - work[0, center]  # slack for rounding
            work[2, center] = lead if lead > work[2, center] else work[2, center]
    count = 0
    for center in range(k):
        chosen[count] = center
        count += work[2, center] >= 0
    return count


@kernel
def search(
    planes: np.ndarray,
    boxes: np.ndarray,
    columns: np.ndarray,
    start: int,
    stop: int,
    labels: np.ndarray,
    distances: np.ndarray,
    runners_up: np.ndarray,
) -> None:
    """Fill in points `start` (a block's first) to `stop`. `runners_up` is the second least distance, or empty."""
    dimensions, k = columns.shape
    rank = 2 if len(runners_up) else 1
    tile, work = np.empty((dimensions, BLOCK), planes.dtype), np.empty((3, k), planes.dtype)
    best, second, total = (
        np.empty(BLOCK, tile.dtype),
        np.empty(BLOCK, tile.dtype),
        np.empty(BLOCK, tile.dtype),
    )
    owner, chosen = np.zeros(BLOCK, np.int32), np.empty(k + 1, np.int32)
    for low in range(start, stop, BLOCK):
        _load(planes, low, tile)
        for i in range(BLOCK):
            best[i] = second[i] = np.inf
        for place in range(_shortlist(boxes, low // BLOCK, columns, rank, work, chosen)):
            center = chosen[place]
            if dimensions == 3 and rank == 1:
                x, y, z = columns[0, center], columns[1, center], columns[2, center]
                for i in range(BLOCK):
                    distance = (tile[0, i] - x) ** 2 + (tile[1, i] - y) ** 2 + (tile[2, i] - z) ** 2
                    least, label = best[i], owner[i]
                    owner[i] = center if distance < least else label
                    best[i] = distance if distance < least else least
                continue
            x = columns[0, center]
            for i in range(BLOCK):
                total[i] = (tile[0, i] - x) ** 2
            for axis in range(1, dimensions):
                x = columns[axis, center]
                for i in range(BLOCK):
                    total[i] += (tile[axis, i] - x) ** 2
            if rank == 2:
                for i in range(BLOCK):
                    loser = total[i] if total[i] > best[i] else best[i]
                    second[i] = loser if loser < second[i] else second[i]
            for i in range(BLOCK):
                distance, least, label = total[i], best[i], owner[i]
                owner[i] = center if distance < least else label
                best[i] = distance if distance < least else least
        first, size = np.uint64(low), min(BLOCK, stop - low)
        for i in range(size):
            labels[first + np.uint64(i)] = owner[i]
        for i in range(size):
            distances[first + np.uint64(i)] = best[i]
        for i in range(size if rank == 2 else 0):
            runners_up[first + np.uint64(i)] = second[i]
