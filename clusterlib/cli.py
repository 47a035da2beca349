"""The `clusterlib` command. The library is imported only once the arguments are known, so help is instant."""

import argparse
import os
import signal
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import clusterlib as cl

from .locations import APP

if TYPE_CHECKING:
    from .batch.run import BatchReport

SOME_FAILED, NOTHING_DONE, INTERRUPTED = 1, 2, 130
_EXIT_CODES = "Exit codes: 0 all done, 1 some files failed, 2 nothing was done, 130 interrupted."


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit code."""
    parser = _parser()
    options, others = parser.parse_known_args(arguments)
    if options.command == "app":
        return _serve(others)
    if others:
        parser.error(f"unrecognized arguments: {' '.join(others)}")
    try:
        return _run(_segment(options) if options.command == "segment" else _compress(options), options)
    except cl.InputError as error:
        _complain(f"clusterlib: {error}")
        return NOTHING_DONE
    except KeyboardInterrupt:
        # The images under way still finish. Another Ctrl-C ends that wait, with no traceback.
        signal.signal(signal.SIGINT, lambda *_: os._exit(INTERRUPTED))
        table = " areas.csv is written last, so run it again, with --overwrite." * (
            options.command == "segment"
        )
        _complain(f"clusterlib: Interrupted. The files that were written are whole.{table}")
        return INTERRUPTED


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="clusterlib", description="Cluster images and data.")
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser(
        "app",
        help="open the dashboard",
        description="Open the dashboard, on this computer only unless --server.address says otherwise.",
        epilog="Other options, such as --server.port 8080, are passed to Streamlit.",
    )

    def batch(name: str, summary: str) -> Callable[..., object]:
        command = commands.add_parser(
            name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.", epilog=_EXIT_CODES
        )
        command.add_argument(
            "inputs", nargs="+", metavar="INPUT", help="an image, or a folder to search for images"
        )
        command.add_argument("--out", required=True, metavar="DIR", help="the folder to write into")
        command.add_argument(
            "--overwrite", action="store_true", help="replace existing outputs (never an input)"
        )
        command.add_argument("--seed", type=int, default=0, help="the random seed (default: 0)")
        return command.add_argument

    add = batch("compress", "reduce images to a small palette, one indexed PNG each")
    add("-k", type=int, help="colors, up to 256 (default: 16, or all of --palette)")
    add("--color-space", choices=["rgb", "lab", "oklab"], default="rgb", help="where to fit (default: rgb)")
    add("--dither", choices=["none", "floyd-steinberg", "ordered"], default="none", help="default: none")
    add("--strength", type=float, default=1.0, help="of the dithering, 0 to 1 (default: 1)")
    add("--lock", metavar="HEX,...", help="colors to keep while the rest are fitted")
    add("--palette", metavar="FILE", help="use this palette, or its best k colors")
    add("--keep-accents", action="store_true", help="save colors for small patches that stand out")
    add("--shared", action="store_true", help="fit one palette across all the images")

    add = batch("segment", "split images into classes with one model, and measure their areas")
    add("-k", type=int, help="fit this many classes across all the images")
    add("--model", metavar="FILE", help="or apply this saved model, with its names, merges and scale")
    add("--features", choices=["lab", "ab", "rgb", "intensity"], help="what to cluster (default: lab)")
    add("--metric", choices=["euclidean", "cosine"], help="default: euclidean")
    add("--position", type=float, metavar="WEIGHT", help="add pixel position to the features")
    add("--texture", type=float, metavar="WEIGHT", help="add texture to the features")
    add("--smoothing", type=float, metavar="PIXELS", help="blur by this much first")
    add("--min-size", type=int, metavar="PIXELS", help="remove specks smaller than this")
    add("--pixel-size", type=float, metavar="LENGTH", help="the side of one pixel, which adds physical areas")
    add("--unit", help="of --pixel-size (default: mm)")
    return parser


def _serve(streamlit_options: list[str]) -> int:
    given = any(option.startswith("--server.address") for option in streamlit_options)
    address = [] if given or "STREAMLIT_SERVER_ADDRESS" in os.environ else ["--server.address", "127.0.0.1"]
    # -P keeps the current folder off the import path: it holds the user's files, not code.
    command = [
        sys.executable,
        "-P",
        "-m",
        "streamlit",
        "run",
        str(APP / "app.py"),
        *address,
        *streamlit_options,
    ]
    if os.name == "posix":
        os.execv(sys.executable, command)
    import subprocess

    return subprocess.call(command)


def _compress(options: argparse.Namespace) -> Callable[..., "BatchReport"]:
    palette = cl.load_palette(options.palette) if options.palette else None
    return partial(
        cl.compress_files,
        k=options.k if options.k is not None else min(len(palette), 256) if palette else 16,
        shared=options.shared,
        color_space=options.color_space,
        dither=options.dither,
        strength=options.strength,
        locked=options.lock,
        palette=palette,
        keep_accents=options.keep_accents,
    )


def _segment(options: argparse.Namespace) -> Callable[..., "BatchReport"]:
    names = ("features", "metric", "position", "texture", "smoothing", "min_size")
    given = {name: getattr(options, name) for name in names if getattr(options, name) is not None}
    if (options.k is None) == (options.model is None):
        raise cl.InputError("Give either -k, to fit a model across the images, or --model to apply one.")
    if options.unit and options.pixel_size is None:
        raise cl.InputError("--unit converts nothing by itself. Give --pixel-size with it.")
    job = partial(cl.segment_files, pixel_size=options.pixel_size, unit=options.unit or "mm")
    if options.model is None:
        min_size, space = given.pop("min_size", 0), given.pop("features", "lab")
        return partial(job, k=options.k, features=cl.Features(space, **given), min_size=min_size)
    if given:
        raise cl.InputError(
            f"A model has its own --{next(iter(given)).replace('_', '-')}. Leave that out, or use -k."
        )
    if Path(options.model).resolve() == Path(options.out, "model.json").resolve():
        raise cl.InputError(
            f"{options.model} is an input and would be replaced. Choose another output folder."
        )
    return partial(job, model=cl.load_model(options.model))


def _run(job: Callable[..., "BatchReport"], options: argparse.Namespace) -> int:
    from tqdm import tqdm

    shape = "{percentage:3.0f}%|{bar}| {elapsed}, {remaining} left"
    with tqdm(total=1.0, bar_format=shape, leave=False, disable=None) as bar:
        report = job(
            options.inputs,
            options.out,
            seed=options.seed,
            overwrite=options.overwrite,
            progress=lambda fraction: bar.update(min(fraction, 0.999) - bar.n),
        )
    for name, reason in report.failures.items():
        _complain(f"{name}: {reason}")
    for name in getattr(report, "odd_files", ()):
        _complain(f"{name}: The model fits this image poorly. Check its mask.")
    done, failed = len({row["file"] for row in report.rows}), len(report.failures)
    print(
        f"{done} image{'s' * (done != 1)} done{f', {failed} failed' * bool(failed)}.",
        f"Results are in {options.out}",
    )
    return SOME_FAILED if failed else 0


def _complain(message: str) -> None:
    # A file name can hold terminal control codes.
    print("".join(letter if letter.isprintable() else "?" for letter in message), file=sys.stderr)
