"""From a file of any supported kind to a `Table`."""

import unicodedata

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ...core.checks import as_choice
from ...core.errors import InputError
from ...core.progress import Progress, silent, stage
from ..arrays import is_array_file, load_arrays
from ..files import Source, read_bytes
from .layout import Grid, check_size, count_footer
from .numbers import Numbers, kind_of, matches, read_numbers, split_units
from .table import Table
from .text import read_text
from .workbook import read_workbook

TABLE_EXTENSIONS = ("csv", "tsv", "tab", "txt", "dat", "data", "xlsx", "xlsm", "npy", "mat")
MAX_BYTES = 250_000_000

_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old .xls or password-protected workbook",
    b"\x1f\x8b": "a gzip archive",
    b"%PDF": "a PDF",
    b"\x89PNG": "a picture",
    b"\xff\xd8\xff": "a picture",
    b"PAR1\x15": "a Parquet file",
}


def load_table(
    source: Source,
    *,
    sheet: str | None = None,
    header: bool | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    progress: Progress = silent,
) -> Table:
    """Read CSV, TSV, whitespace-separated text, .xlsx, .npy or .mat. The kind is told from the content.

    The separator, encoding, header row and decimal mark are found. `header` (whether there is one) and
    `decimal` ("." or ",") settle what a file leaves open; `sheet` names a worksheet or a .mat variable.
    `encoding` is for code pages other than the Western one, such as "cp1251".
    """
    if decimal is not None:
        as_choice(decimal, "decimal", (".", ","))
    data = read_bytes(source, MAX_BYTES)
    for start, what in _OTHER_FORMATS.items():
        if data.startswith(start):
            raise InputError(f"This is {what}. Save the table as CSV or .xlsx.")
    if is_array_file(data):
        return _from_arrays(load_arrays(data, max_bytes=MAX_BYTES), sheet)
    if data.startswith(b"PK\x03\x04"):
        grid, sheet, sheets = read_workbook(data, sheet, header, stage(progress, 0, 0.9))
        return _from_grid(grid, decimal, sheet, sheets, stage(progress, 0.9, 1))
    progress(0.05)
    return _from_grid(read_text(data, header, encoding), decimal, None, [], stage(progress, 0.4, 1))


def _from_grid(
    grid: Grid, decimal: str | None, sheet: str | None, sheets: list[str], progress: Progress
) -> Table:
    columns = [pc.utf8_trim_whitespace(column) for column in grid.columns]
    stated = [*grid.layout.names, *[""] * len(columns)]
    used = [at for at, column in enumerate(columns) if stated[at] or pc.any(pc.not_equal(column, "")).as_py()]
    columns, footer = _data_rows([columns[at] for at in used], [stated[at] for at in used])
    cells = dict(zip(_unique_names([stated[at] for at in used]), columns, strict=True))

    numeric: dict[str, Numbers] = {}
    units: dict[str, list[str]] = {}
    for at, (name, column) in enumerate(cells.items()):
        progress(at / len(cells))
        if found := read_numbers(column):
            numeric[name] = found
            continue
        bare, unit = split_units(column)
        if unit and (found := read_numbers(bare)):
            units[name] = unit
            if len(unit) == 1:
                numeric[name] = found
    if not numeric:
        raise InputError("No column holds only numbers. Remove units and other words from the cells.")
    marks = set().union(*(column.marks() for column in numeric.values()))
    values = {
        name: column.values(name, marks or _default_mark(column, grid), decimal)
        for name, column in numeric.items()
    }

    notes = [
        f"Skipped {count:,} {'row' if count == 1 else 'rows'} {where} the data."
        for count, where in (
            (grid.layout.skipped, "of titles or units above"),
            (footer, "of totals or notes below"),
        )
        if count
    ]
    frame = {}
    for name, column in cells.items():
        strays = numeric[name].strays if name in numeric else np.empty(0, int)
        if len(strays):
            notes.append(
                f'Column "{name}" has text in {len(strays):,} of its cells, read as missing. '
                f'The first is "{column[int(strays[0])].as_py()[:40]}" in row {strays[0] + 1:,}.'
            )
        elif name not in numeric and name in units:
            notes.append(f'Column "{name}" mixes {" and ".join(units[name][:3])}, so it is kept as text.')
        elif name not in numeric and 2 * [*map(kind_of, column[:50].to_pylist())].count("number") >= min(
            50, len(column)
        ):
            notes.append(f'Column "{name}" mixes numbers with too much text, so it is kept as text.')
        # Codes such as 007, and long ids, would not survive as numbers.
        as_written = name not in numeric or name in units or len(strays) or _has_codes(column, values[name])
        frame[name] = pd.array(_composed(column), "str") if as_written else _tidy(values[name])
    return Table(np.column_stack([*values.values()]), [*values], pd.DataFrame(frame), notes, sheet, sheets)


def _default_mark(column: Numbers, grid: Grid) -> set[str]:
    """A point is a decimal point unless something says otherwise. A lone comma is never assumed."""
    has_commas = pc.any(pc.match_substring(column.cells, ",")).as_py()
    return {grid.decimal} if grid.decimal and not has_commas else set()


def _data_rows(columns: list[pa.Array], names: list[str]) -> tuple[list[pa.Array], int]:
    """Without blank rows, repeats of the header and the footer; and how many rows the footer had."""
    blank, repeat = np.ones((2, len(columns[0]) if columns else 0), bool)
    for column, name in zip(columns, names, strict=True):
        blank &= pc.equal(column, "").to_numpy(zero_copy_only=False)
        repeat &= pc.equal(column, name).to_numpy(zero_copy_only=False)
    keep = ~blank & ~(repeat & ("word" in map(kind_of, names)))
    if not keep.any():
        raise InputError("The table has a header but no rows.")
    end = int(np.flatnonzero(keep)[-1]) + 1
    tail = list(zip(*(column[max(0, end - 30) : end].to_pylist() for column in columns), strict=True))
    start = end - count_footer(tail)
    footer = int(keep[start:].sum())
    keep[start:] = False
    return columns if keep.all() else [column.filter(pa.array(keep)) for column in columns], footer


def _composed(column: pa.Array) -> pa.Array:
    """macOS stores an accent apart from its letter, which would make two labels of one."""
    if pc.all(pc.string_is_ascii(column)).as_py():
        return column
    coded = column.dictionary_encode()
    return pa.array([unicodedata.normalize("NFC", text) for text in coded.dictionary.to_pylist()]).take(
        coded.indices
    )


def _has_codes(cells: pa.Array, values: np.ndarray) -> bool:
    return _is_whole(values) and bool(matches(cells, r"^(0\d+|\d{16,})$").any())


def _is_whole(values: np.ndarray) -> bool:
    return not (np.abs(values - np.rint(values)) > 0).any()


def _tidy(values: np.ndarray) -> np.ndarray | pd.api.extensions.ExtensionArray:
    """Whole numbers as integers, so that 2007 is not written back as 2007.0."""
    return pd.array(values, "Int64") if _is_whole(values) and not (np.abs(values) > 2**53).any() else values


def _unique_names(names: list[str]) -> list[str]:
    unique: dict[str, None] = {}
    for at, name in enumerate(names):
        name = name[:200] or f"column {at + 1}"
        while name in unique:
            name = f"{name} ({at + 1})"
        unique[name] = None
    return list(unique)


def _from_arrays(arrays: dict[str, np.ndarray], sheet: str | None) -> Table:
    """The largest matrix, joined by every vector that has a value for each of its rows."""
    flat = {name: np.atleast_1d(array.squeeze()) for name, array in arrays.items()}
    matrices = [name for name, array in flat.items() if array.ndim == 2]
    if sheet is not None and matrices:
        as_choice(sheet, "sheet", matrices)
    else:
        vectors = [name for name, array in flat.items() if array.ndim == 1]
        if not matrices and not vectors:
            shape = next(iter(arrays.values())).shape
            raise InputError(f"The array has shape {shape}. Reshape it to a row for each point.")
        sheet = max(matrices or vectors, key=lambda name: flat[name].size)
    main = flat[sheet]
    if list(arrays) == ["array"] and arrays["array"].ndim == 2:
        main = arrays["array"]  # only MATLAB saves a list as one row
    check_size(len(main), main[0].size)
    if main.ndim == 2:
        prefix = "column" if sheet == "array" else sheet
        names, columns = [f"{prefix} {at + 1}" for at in range(main.shape[1])], list(main.T)
    else:
        names, columns = [], []
    for name, array in flat.items():
        if array.shape == (len(main),) and (name != sheet or main.ndim == 1):
            names.append("" if name == "array" else name)
            columns.append(array)
    check_size(len(main), len(columns))
    values = np.column_stack(columns).astype(np.float64)
    values[~np.isfinite(values)] = np.nan
    names = _unique_names(names)
    frame = pd.DataFrame({name: _tidy(column) for name, column in zip(names, values.T, strict=True)})
    return Table(values, names, frame, [], sheet if matrices else None, matrices)
