"""Each page in Chromium, beside an app that does no work: python -m benchmarks.browser LARGE_PHOTO"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.browser.driver import ROOT, SETTLED, STREAMLIT, Visitor, chromium, serve

from .harness import phone_photo, print_table

MOVES = 8
# The path of each view, and its main control.
VIEWS = [
    ("compression", "Colors"),
    ("segmentation", "Classes"),
    ("seeding", "Clusters"),
    ("dictionary", "Atoms"),
    ("faces", "Components"),
    ("hierarchical?tree_of=Points", "Clusters"),
    ("hierarchical?tree_of=Colors", "Colors"),
    ("hierarchical?tree_of=Regions", "Regions"),
    ("mean-shift?shift=Points", "Bandwidth"),
    ("mean-shift?shift=Colors", "Bandwidth"),
    ("mean-shift?shift=Regions", "Color radius"),
]
IDLE_APP = """
import io, numpy as np, streamlit as st
from PIL import Image

@st.cache_resource
def pictures():
    labels = np.random.default_rng(0).integers(0, 16, (219, 292), np.uint8).repeat(5, 0).repeat(5, 1)
    streams = [io.BytesIO() for _ in range(30)]
    for number, stream in enumerate(streams):
        image = Image.fromarray(labels)
        image.putpalette(np.random.default_rng(number).bytes(48))
        image.save(stream, "PNG")
    return [stream.getvalue() for stream in streams]

st.image(pictures()[st.sidebar.slider("Colors", 0, 29, 0)], output_format="PNG")
"""
# From the next key press until the first picture has been replaced, and until the whole page has settled.
STOPWATCH = f"""() => {{
    const picture = () => document.querySelector('[data-testid=stMain] img')
    const app = document.querySelector('[data-testid=stApp]'), before = picture()?.src, settled = {SETTLED}
    window.timing = new Promise(resolve => addEventListener('keydown', () => {{
        const start = performance.now()
        let shown = null, ran = false
        const observer = new MutationObserver(() => {{ ran = true }})
        observer.observe(app, {{ attributeFilter: ['data-test-script-state'] }})
        const look = () => requestAnimationFrame(() => {{
            const now = performance.now() - start, changed = picture() && picture().src !== before
            if (shown === null && changed && picture().complete) shown = now
            if (!(ran || changed) || !settled()) return look()
            observer.disconnect()
            resolve([shown ?? now, now])
        }})
        look()
    }}, {{ once: true, capture: true }}))
}}"""


def moves(visitor: Visitor, label: str) -> tuple[float, float]:
    """Median milliseconds to the new picture and to the whole page, each move to a value not seen before."""
    slider, times = visitor.slider(label).first, []
    for _ in range(MOVES + 1):
        visitor.page.evaluate(STOPWATCH)
        with visitor.rerun():
            slider.press("ArrowRight")
            times.append(visitor.page.evaluate("window.timing"))
    picture, page = zip(*times[1:], strict=True)
    return statistics.median(picture), statistics.median(page)


def main(photo: str) -> None:
    subprocess.run([sys.executable, "-m", "clusterlib.ui.warmup"], check=True)
    rows = []
    with chromium() as browser, tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "idle.py").write_text(IDLE_APP)
        floors = []
        # Streamlit reads its settings from the current folder, and ours spare it a garbage collection a run.
        for settings, place in (("Streamlit's", folder), ("our", ROOT)):
            with serve([*STREAMLIT, f"{folder}/idle.py"], cwd=place) as server:
                start = time.perf_counter()
                visitor = Visitor(browser, server.url)
                first = time.perf_counter() - start
                floors.append(moves(visitor, "Colors")[0])
                rows.append(
                    [f"No work, with {settings} settings", f"{first:.1f}", f"{floors[-1]:.0f}", "", ""]
                )
                visitor.close()

        def report(name: str, first: float, visitor: Visitor, label: str) -> None:
            picture, page = moves(visitor, label)
            rows.append(
                [
                    f"{name}: {label}",
                    f"{first:.1f}",
                    f"{picture:.0f}",
                    " / ".join(f"{picture / floor:.1f}x" for floor in floors),
                    f"{page:.0f}",
                ]
            )
            visitor.close()

        start = time.perf_counter()
        with serve() as server:
            Visitor(browser, f"{server.url}/compression").close()
            print(f"From starting the server to the first result: {time.perf_counter() - start:.1f} s\n")
            time.sleep(8)  # the other pages' kernels load in the background
            for path, label in VIEWS:
                start = time.perf_counter()
                visitor = Visitor(browser, f"{server.url}/{path}")
                report(f"`/{path}`", time.perf_counter() - start, visitor, label)
            for variant, (path, label) in enumerate(
                [VIEWS[0], ("compression?k=200", "Colors"), VIEWS[1], VIEWS[7], VIEWS[10]]
            ):
                visitor, data = Visitor(browser, f"{server.url}/{path}"), phone_photo(photo, variant)
                start = time.perf_counter()
                visitor.upload({"name": "photo.jpg", "mimeType": "image/jpeg", "buffer": data})
                report(f"12 MP upload, `/{path}`", time.perf_counter() - start, visitor, label)
    print_table(
        ["View and control", "First view, s", "Move to picture, ms", "Ratios", "Move to whole page, ms"], rows
    )


if __name__ == "__main__":
    main(sys.argv[1])
