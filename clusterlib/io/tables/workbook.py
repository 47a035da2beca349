"""Excel workbooks."""

import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any

from ...core.checks import as_choice
from ...core.errors import InputError
from ...core.progress import Progress
from .layout import HEAD_ROWS, Grid, Row, check_size, find_layout
from .numbers import AMBIGUOUS, kind_of
from .rows import gather

MAX_UNPACKED_BYTES = 300_000_000
MAX_SHEETS = 100


def read_workbook(
    data: bytes, sheet: str | None, header: bool | None, progress: Progress
) -> tuple[Grid, str, list[str]]:
    """The cells of one sheet, its name, and the names of all. The default is the first sheet of data."""
    import openpyxl  # slow to import, and most tables are text

    with _reading():
        if sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist()) > MAX_UNPACKED_BYTES:
            raise InputError(
                f"The workbook unpacks to more than {MAX_UNPACKED_BYTES // 10**6} MB. Save the table as CSV."
            )
        with warnings.catch_warnings(action="ignore"):  # about styles and other parts that are not used
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
        sheets = {page.title: page for page in book.worksheets[:MAX_SHEETS] if page.sheet_state == "visible"}
        stated_rows = {name: page.max_row or 0 for name, page in sheets.items()}
        if sheet is None:
            counts = {name: _count_numbers(page) for name, page in sheets.items()}
            sheet = next(name for name, count in counts.items() if 4 * count >= max(counts.values()))
    page = sheets[as_choice(sheet, "sheet", sheets)]

    def reported() -> Iterator[Row]:
        for count, row in enumerate(_rows(page)):
            if count % 2000 == 0:
                progress(count / max(stated_rows[page.title], count + 1))
            yield row

    rows = reported()
    head = list(islice(rows, HEAD_ROWS))
    layout = find_layout(head, header)
    width = max(len(layout.names), *map(len, head))
    # Cells to the right of the table are side notes.
    inside = (row[:width] for row in chain(head[layout.start :], rows))
    return Grid(layout, gather(inside, width, layout.start + 1)), page.title, list(sheets)


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception:  # openpyxl raises errors of every kind on a file that is not a sound workbook
        raise InputError(
            "This is not an .xlsx workbook, or it is damaged. Save the table as .xlsx or CSV."
        ) from None


def _count_numbers(page: Any) -> int:
    return sum(kind_of(cell) == "number" for row in islice(_rows(page), 60) for cell in row[:50])


def _rows(page: Any) -> Iterator[Row]:
    page.reset_dimensions()  # some programs state a wrong size
    cells = 0
    with _reading():
        for values in page.iter_rows(values_only=True):
            cells += len(values)
            check_size(cells // 100, 100)
            row = ["" if value is None else _spell(value) for value in values]
            while row and not row[-1]:
                row.pop()
            yield row


def _spell(value: object) -> str:
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    text = str(value)
    # A stored number is never in doubt, so it must not look like 1.234, which could be a thousand.
    return text + "0" if isinstance(value, float) and re.match(AMBIGUOUS, text) else text
