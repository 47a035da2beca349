"""cl.quantize beside libimagequant, faiss and scikit-learn.

python -m benchmarks.quantize KODAK_FOLDER [LARGE_PHOTO...]
"""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import faiss
import imagequant
import numpy as np
from PIL import Image
from skimage.color import deltaE_ciede2000, rgb2lab
from sklearn.cluster import KMeans

import clusterlib as cl

from .harness import print_table, timed

# Each contestant gives a uint8 palette and a label for every pixel.
Indexed = tuple[np.ndarray, np.ndarray]


def ours(image: np.ndarray, k: int, color_space: str = "rgb") -> Indexed:
    result = cl.quantize(image, k, color_space=color_space)
    return result.palette, result.labels


def with_libimagequant(image: np.ndarray, k: int) -> Indexed:
    rgba = Image.fromarray(image).convert("RGBA").tobytes()
    labels, palette = imagequant.quantize_raw_rgba_bytes(
        rgba, *image.shape[1::-1], dithering_level=0, max_colors=k
    )
    return np.array(palette, np.uint8).reshape(-1, 4)[:, :3], np.frombuffer(labels, np.uint8)


def with_faiss(image: np.ndarray, k: int) -> Indexed:
    pixels, model = image.reshape(-1, 3).astype(np.float32), faiss.Kmeans(3, k)
    model.train(pixels)
    return model.centroids.round().astype(np.uint8), model.assign(pixels)[1]


def with_scikit_learn(image: np.ndarray, k: int) -> Indexed:
    model = KMeans(k, random_state=0).fit(image.reshape(-1, 3).astype(np.float32))
    return model.cluster_centers_.round().astype(np.uint8), model.labels_


def measure(method: Callable[..., Indexed], images: list[np.ndarray], k: int, perceptual: bool) -> np.ndarray:
    """Mean seconds, and mean PSNR or CIEDE2000."""
    rows = []
    for image in images:
        seconds, (palette, labels) = timed(partial(method, image, k), budget=0.1, most=5)
        result = palette[labels].reshape(image.shape)
        if perceptual:
            rows.append([seconds, deltaE_ciede2000(rgb2lab(image), rgb2lab(result)).mean()])
        else:
            rows.append(
                [seconds, 10 * np.log10(255**2 / np.square(image - result.astype(np.float32)).mean())]
            )
    return np.mean(rows, axis=0)


def table(
    images: list[np.ndarray], ks: list[int], methods: dict[str, Callable], perceptual: bool = False
) -> None:
    rows, unit = [], "ΔE" if perceptual else "dB"
    for k in ks:
        figures = [measure(method, images, k, perceptual) for method in methods.values()]
        cells = [f"{quality:.2f} {unit}, {1000 * seconds:,.1f} ms" for seconds, quality in figures]
        ratios = ["", *(f" ({seconds / figures[0][0]:.1f}x)" for seconds, _ in figures[1:])]
        rows.append([k, *(cell + ratio for cell, ratio in zip(cells, ratios, strict=True))])
    print_table(["k", *methods], rows)


if __name__ == "__main__":
    photos = [cl.load_image(path) for path in sorted(Path(sys.argv[1]).glob("*.png"))]
    pair = {"Ours": ours, "libimagequant": with_libimagequant}
    table(photos, [4, 16, 64, 256], pair | {"faiss": with_faiss, "scikit-learn": with_scikit_learn})
    table(
        photos,
        [4, 16],
        pair | {"Ours": partial(ours, color_space="lab"), "Ours in RGB": ours},
        perceptual=True,
    )
    if sys.argv[2:]:
        table([cl.load_image(path) for path in sys.argv[2:]], [16, 256], pair)
