"""How each image job grows from 12 to 120 megapixels: python -m benchmarks.large LARGE_PHOTO"""

import sys
from functools import partial

import clusterlib as cl

from .harness import phone_photo, print_table, timed

JOBS = {
    "`quantize`, k = 16": partial(cl.quantize, k=16),
    "`quantize`, Floyd-Steinberg": partial(cl.quantize, k=16, dither="floyd-steinberg"),
    "`segment`, k = 5": partial(cl.segment, k=5),
    "`segment_regions`": cl.segment_regions,
    "`segment_mean_shift`": cl.segment_mean_shift,
    "`learn_dictionary`, 256 atoms": partial(cl.learn_dictionary, n_atoms=256),
}

if __name__ == "__main__":
    times = []
    for size in ((4000, 3000), (12_650, 9486)):
        seconds, image = timed(partial(cl.load_image, phone_photo(sys.argv[1], size=size)))
        times.append([seconds, *(timed(partial(job, image))[0] for job in JOBS.values())])
    rows = zip(["`load_image`", *JOBS], *times, strict=True)
    print_table(
        ["Job", "12 MP, ms", "120 MP, ms", "Growth"],
        [
            [name, f"{1000 * small:,.0f}", f"{1000 * large:,.0f}", f"{large / small:.1f}x"]
            for name, small, large in rows
        ],
    )
