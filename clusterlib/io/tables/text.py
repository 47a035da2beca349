"""CSV, TSV and whitespace-separated text."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import charset_normalizer
import pyarrow as pa
import pyarrow.csv

from ...core.errors import InputError
from .layout import HEAD_ROWS, Grid, Layout, Row, body, check_size, filled, find_layout, numeric_columns
from .numbers import kind_of
from .rows import gather, table_width

# A table has too few words to guess among more: given other code pages, even valid UTF-8 is misread.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "cp1252", "latin_1"]
_COMMENT = re.compile(r"(#+ |#$|% |//|```)")
_HEAD_BYTES = 2_000_000


def read_text(data: bytes, header: bool | None, encoding: str | None) -> Grid:
    """The cells of a text file."""
    try:
        return _read_cells(_as_utf8(data, encoding), header)
    except csv.Error:
        raise InputError("A quote is opened and never closed, or the file is not a table.") from None


def _as_utf8(data: bytes, encoding: str | None) -> bytes:
    allowed = [encoding] if encoding else _ENCODINGS
    readings = charset_normalizer.from_bytes(data, cp_isolation=allowed, threshold=1)
    # Best first, but its ranking mistakes a lone "€" or "−" in UTF-8 for noise.
    decoded = min(readings, key=lambda reading: reading.encoding != "utf_8", default=None)
    if encoding and decoded is None:
        raise InputError(f"The file is not in the encoding {encoding!r}. Choose another.")
    text = str(decoded or "").lstrip("\ufeff").replace("\0", "").replace("\r\n", "\n").replace("\r", "\n")
    text = text.rstrip("\x1a`\n")
    if not text.strip():
        raise InputError("The file holds no text. Save the table as CSV, TSV, .xlsx, .npy or .mat.")
    check_size(text.count("\n"), 0)
    return text.encode()


def _read_cells(text: bytes, header: bool | None) -> Grid:
    lines = text[:_HEAD_BYTES].decode(errors="ignore").split("\n", HEAD_ROWS)
    if len(lines) > HEAD_ROWS or (len(text) > _HEAD_BYTES and len(lines) > 1):
        lines.pop()
    separator = _find_separator([line for line in lines if not _COMMENT.match(line)])

    reader = csv.reader(_lines(text, separator), delimiter=separator, skipinitialspace=True)
    head: list[Row] = []
    starts = [0]  # of each row, in lines: a quoted cell may hold line breaks
    for row in reader:
        head.append(row)
        starts.append(reader.line_num)
        if reader.line_num >= len(lines):
            break
    layout = find_layout(head, header)
    layout = _name_columns(layout, head, lines, separator)
    width = table_width(head, layout)
    skip = starts[layout.start]

    columns = None if separator == " " else _read_regular(text, skip, separator, width)
    if columns is None:
        rows = _rows(islice(_lines(text, separator), skip, None), separator, width, skip + 1)
        columns = gather(rows, width, skip + 1)
    # Semicolons are what spreadsheets use where the comma is the decimal mark, so 1.234 may be a thousand.
    return Grid(layout, columns, None if separator == ";" else ".")


def _lines(text: bytes, separator: str) -> Iterator[str]:
    for line in io.TextIOWrapper(io.BytesIO(text), "utf-8", newline="\n"):
        if _COMMENT.match(line) and (separator == " " or separator not in line):
            yield "\n"
        else:
            yield line.replace("\t", " ").strip() + "\n" if separator == " " else line


def _rows(lines: Iterator[str], separator: str, width: int, first_line: int) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    read = 0
    for row in reader:
        line = first_line + read
        if reader.line_num > read + 1 and any(cell.count(separator) >= width > 1 for cell in row):
            raise InputError(
                f"Line {line:,} opens a quote that swallows the rows below it. Close or remove it."
            )
        if separator == " " and row and len(row) != width and "number" in map(kind_of, row):
            raise InputError(
                f"Line {line:,} has {len(row)} values, but the table has {width} columns. "
                "Write NA for a missing value, and put quotes around text with spaces."
            )
        read = reader.line_num
        yield [" ".join(row)] if separator == " " and len(row) != width else row


def _read_regular(text: bytes, skip: int, separator: str, width: int) -> list[pa.Array] | None:
    """The columns, several times faster, if every row is one line of `width` cells."""
    if f'{separator} "'.encode() in text or not separator.isascii():
        return None
    count = text.count(b"\n") + 1 - skip
    check_size(count, width)
    names = [str(column) for column in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(text),
            pyarrow.csv.ReadOptions(
                column_names=names, skip_rows=skip, use_threads=False, block_size=1 << 24
            ),
            pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:
        return None
    return [column.combine_chunks() for column in table.columns] if len(table) == count else None


def _split(line: str, separator: str) -> Row:
    return next(csv.reader(_lines(line.encode(), separator), delimiter=separator, skipinitialspace=True), [])


def _find_separator(lines: list[str]) -> str:
    lines = [line for line in lines if line.strip()]
    if lines and (stated := re.fullmatch(r'"?sep=([^"])"?', lines[0], re.IGNORECASE)):
        return stated[1]
    sample = lines[len(lines) // 3 :][-40:]
    if not sample:
        return ","
    spaced = [_split(line, " ") for line in sample]
    spaces_fit = len({*map(len, spaced)}) == 1 < len(spaced[0]) and bool(numeric_columns(spaced))
    for separator in "\t;|,":
        rows = [_split(line, separator) for line in sample]
        if 2 * sum(len(row) > 1 for row in rows) < len(rows) or not numeric_columns(rows):
            continue
        if separator == "\t" and spaces_fit and len({*map(len, rows)}) > 1:
            return " "  # lined up with several tabs
        if separator == ",":
            if spaces_fit and all(kind_of(cell) == "number" for row in spaced for cell in row if "," in cell):
                return " "  # the commas are decimal marks
            if "," not in lines[0] and all(re.fullmatch(r"-?\d+(,\d+)?", line.strip()) for line in lines[1:]):
                return ";"  # so they are here, in a single column
        return separator
    spaced_numbers = 2 * sum(len(row) > 1 for row in spaced) > len(spaced) and numeric_columns(spaced)
    return " " if spaced_numbers else "\t"


def _name_columns(layout: Layout, head: list[Row], lines: list[str], separator: str) -> Layout:
    """Names that only text files have: in a comment, or one short because the rows have names too."""
    names, width = layout.names, table_width(head, replace(layout, names=[]))
    above = lines[layout.start - 1] if 0 < layout.start <= len(lines) else ""
    if above.startswith(("# ", "% ")):
        commented = [cell.strip() for cell in _split(above[2:], separator)]
        if len(commented) == width and (not names or names[0].startswith(above[:2])):
            return replace(layout, names=commented)
    used = width - (not any(filled(row[width - 1 :]) for row in body(head[layout.start :])))
    if names and len(names) == used - 1 and separator in " \t":
        return replace(layout, names=["", *names])
    if separator == " " and len(names) != used:  # a title, or names with spaces in them
        return replace(layout, names=[], skipped=layout.skipped + bool(names))
    row = names or (head[layout.start - 1] if layout.start else [])
    if separator != " " and 1 < len(row) < used and {*map(kind_of, row)} == {"word"}:
        raise InputError(
            f"The header names {len(row)} columns, but the rows have {used} values. "
            "Put quotes around values that hold the separator, such as numbers with a decimal comma."
        )
    return layout
