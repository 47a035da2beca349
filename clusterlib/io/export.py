"""Tables, archives and file names for download. Users' text stays text in all of them."""

import csv
import io
import re
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

# What a spreadsheet would run, unless it is only a signed number.
_FORMULA = re.compile(r"\s*[=@]|[\t\r]|\s*[+-](?!(\d[\d.,]*|[.,]\d+)([eE][+-]?\d+)?%?\s*$|\s*$)")
_WINDOWS_DEVICE = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\.|$)")
_LONGEST_NAME = 200


def safe_cell(value: object) -> object:
    """`value`, behind an apostrophe if a spreadsheet would take it for a formula."""
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def csv_bytes(table: "pd.DataFrame") -> bytes:
    """`table` as CSV, in UTF-8 with the mark that Excel needs to read it so."""
    safe = table.rename(columns=safe_cell)
    for position, dtype in enumerate(safe.dtypes):
        if dtype.kind not in "biufmM":
            safe.isetitem(position, safe.iloc[:, position].map(safe_cell))
    return safe.to_csv(index=False, lineterminator="\r\n").encode("utf-8-sig", "replace")


def rows_csv(rows: Sequence[Mapping[str, object]]) -> bytes:
    """Like `csv_bytes`, for rows that all have the first one's keys. It spares the command line pandas."""
    stream = io.StringIO()
    csv.writer(stream).writerows(
        [map(safe_cell, line) for line in (rows[0], *(row.values() for row in rows))]
    )
    return stream.getvalue().encode("utf-8-sig", "replace")


def safe_name(name: str) -> str:
    """`name` as one part of a path that is valid on every system."""
    cleaned = re.sub(r'[\x00-\x1f\x7f<>:"/\\|?*\ud800-\udfff]', "_", name).strip(". ")
    cleaned = cleaned.encode()[-_LONGEST_NAME:].decode(errors="ignore")
    return f"_{cleaned}" if not cleaned or _WINDOWS_DEVICE.match(cleaned) else cleaned


class UniqueNames:
    """Hands out safe relative paths, no two alike even where letter case is ignored."""

    def __init__(self) -> None:
        self._taken: set[str] = set()

    def __call__(self, *parts: str) -> str:
        *folders, name = map(safe_name, parts)
        stem, dot, extension = name.rpartition(".") if "." in name else (name, "", "")
        path, number = "/".join([*folders, name]), 1
        while path.casefold() in self._taken:
            number += 1
            path = "/".join([*folders, f"{stem}-{number}{dot}{extension}"])
        self._taken.add(path.casefold())
        return path


def zip_bytes(files: Iterable[tuple[str | tuple[str, ...], bytes]]) -> bytes:
    """A zip of (name, data) pairs. A name is one file name, or a tuple of folders and a file name."""
    stream, unique = io.BytesIO(), UniqueNames()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, data in files:
            path = unique(name) if isinstance(name, str) else unique(*name)
            archive.writestr(
                path, data, zipfile.ZIP_STORED if path.endswith(".png") else zipfile.ZIP_DEFLATED
            )
    return stream.getvalue()


def natural_order(name: str) -> list[str]:
    """A sort key under which 2 comes before 10."""
    parts = re.split(r"([0-9]+)", name.casefold())
    return [part.zfill(20) if index % 2 else part for index, part in enumerate(parts)] + [name]
