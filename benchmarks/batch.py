"""The command line on many 12 MP photos, beside only decoding them and writing their masks.

python -m benchmarks.batch LARGE_PHOTO [COUNT]
"""

import os
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from PIL import Image

import clusterlib as cl
from clusterlib.core.threads import THREADS

from .harness import phone_photo, print_table


def command(*arguments: object) -> tuple[float, float]:
    """The seconds and the peak megabytes of one command."""
    start = time.perf_counter()
    process = os.posix_spawn(
        sys.executable, [sys.executable, "-m", "clusterlib", *map(str, arguments)], os.environ
    )
    _, status, usage = os.wait4(process, 0)
    assert status == 0
    return time.perf_counter() - start, usage.ru_maxrss / 1000


def floor(photos: list[Path], out: Path, ours: bool) -> float:
    """Seconds to decode each photo and write a ready mask, on all cores, with Pillow or with our codecs."""
    result = cl.segment(photos[0], 3)
    mask = Image.fromarray(result.labels)
    mask.putpalette(result.palette.tobytes())
    out.mkdir()

    def one(photo: Path) -> None:
        if ours:
            cl.load_image(photo)
            (out / photo.stem).write_bytes(result.to_png())
        else:
            np.asarray(Image.open(photo))
            mask.copy().save(out / photo.stem, "PNG")

    start = time.perf_counter()
    with ThreadPoolExecutor(THREADS) as pool:
        list(pool.map(one, photos))
    return time.perf_counter() - start


def main(source: str, count: int) -> None:
    with tempfile.TemporaryDirectory() as name, ThreadPoolExecutor(1) as pool:
        folder = Path(name)
        photos = [folder / f"{number}.jpg" for number in range(count)]
        list(pool.map(lambda number: photos[number].write_bytes(phone_photo(source, number)), range(count)))
        command("segment", photos[0], "-k", 3, "--out", folder / "warm")
        runs = {
            f"`segment -k 3`, {count // 10} photos": command(
                "segment", *photos[: count // 10], "-k", 3, "--out", folder / "few"
            ),
            "`segment -k 3`": command("segment", *photos, "-k", 3, "--out", folder / "fit"),
            "`segment --model`": command(
                "segment", *photos, "--model", folder / "fit/model.json", "--out", folder / "apply"
            ),
            "`compress -k 16`": command("compress", *photos, "--out", folder / "small"),
        }
        pillow, own = floor(photos, folder / "pillow", False), floor(photos, folder / "own", True)
    rows = [[job, f"{seconds:.1f}", f"{peak:.0f}"] for job, (seconds, peak) in runs.items()]
    rows += [
        ["Decode and write masks with Pillow", f"{pillow:.1f}", ""],
        ["The same with our codecs", f"{own:.1f}", ""],
    ]
    print_table([f"{count} photos", "Seconds", "Peak MB"], rows)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]) if sys.argv[2:] else 200)
