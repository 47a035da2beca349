"""Where the header and the data are, among titles, export details, units and totals."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import pyarrow as pa

from ...core.errors import InputError
from .numbers import kind_of

HEAD_ROWS = 300  # the layout is judged from these
MAX_ROWS = 5_000_000
MAX_COLUMNS = 5_000
MAX_CELLS = 30_000_000

Row = Sequence[str]

_SUMMARY = re.compile(
    r"(grand )?(totals?|totale|totaal|sum|summe|gesamt|somme|suma"
    r"|mean|average|median|std|sd|итого|合计|合計):?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Layout:
    """The column names, if any; the first data row; and how many rows above it are unused."""

    names: list[str]
    start: int
    skipped: int


@dataclass(frozen=True, eq=False)
class Grid:
    """A table's cells as text, a column at a time."""

    layout: Layout
    columns: list[pa.Array]
    decimal: str | None = "."  # the mark to assume when no cell tells


def check_size(rows: int, columns: int) -> None:
    """Refuse a table that is past the limits."""
    limits = (rows, MAX_ROWS, "rows"), (columns, MAX_COLUMNS, "columns"), (rows * columns, MAX_CELLS, "cells")
    for count, limit, what in limits:
        if count > limit:
            raise InputError(f"The table has more than {limit:,} {what}. Save a part of it.")


def filled(row: Row) -> list[str]:
    """The cells that are not blank."""
    return [cell for cell in row if cell.strip()]


def body(head: Sequence[Row]) -> list[Row]:
    """Some of the last rows of `head`, which are data if any are."""
    rows = [row for row in head if filled(row)]
    return rows[len(rows) // 3 :][-40:]


def numeric_columns(rows: Sequence[Row]) -> list[int]:
    """The columns with numbers, and no more words than numbers."""
    counts = Counter((column, kind_of(cell)) for row in rows for column, cell in enumerate(row))
    return sorted(c for c, kind in counts if kind == "number" and counts[c, kind] >= counts[c, "word"])


def find_layout(head: Sequence[Row], header: bool | None) -> Layout:
    """The layout of a table that starts with the rows `head`. `header` says whether it has one, if known."""
    check_size(0, max(map(len, head), default=0))
    sample = body(head)
    numeric = numeric_columns(sample)
    if not numeric:
        raise InputError(
            "No column of numbers was found. The table needs a row for each point, with plain numbers in it."
        )

    def count(at: int, kind: str) -> int:
        return sum(kind_of(head[at][column]) == kind for column in numeric if column < len(head[at]))

    def is_names(at: int) -> bool:
        return 2 * count(at, "word") > len(numeric) or (
            count(at, "word") > 0 and count(at, "number") == 0 and len(filled(head[at])) >= len(numeric)
        )

    def is_data(at: int) -> bool:
        return count(at, "number") > count(at, "word") and 2 * count(at, "number") > len(numeric)

    rows = range(len(head))
    first = next(filter(is_data, rows), None)
    if first is None:
        first = next(at for at in rows if count(at, "number"))
    # Export details such as "Rows, 150" look like data, until the real header turns up below them.
    for at in range(first + 1, min(first + 40, len(head) - 1)):
        if is_names(at) and count(at, "number") == 0:
            above = [head[i] for i in range(first, at) if is_data(i)]
            narrower = all(len(filled(row)) < len(filled(head[at])) for row in above)
            set_apart = not filled(head[at - 1]) and 2 * len(above) < len(head) - at
            if (narrower and len(filled(head[at])) > 2) or set_apart:
                first = next(filter(is_data, rows[at:]), first)

    named = [at for at in range(first) if is_names(at)]
    numbered = header is not False and _counts_off(head[first], head[first + 1 :], numeric)
    if numbered and not (named and len(filled(head[named[-1]])) >= len(filled(head[first]))):
        names_at, start = first, first + 1
    elif named:
        run = [named.pop()]
        while named and named[-1] == run[0] - 1:
            run.insert(0, named.pop())
        # Titles and group names above the header are sparser than it; units come below it.
        names_at = max(run, key=lambda at: len({*filled(head[at])}) - head[at][0].strip().endswith(":"))
        start = run[-1] + 1
        if start < first and not count(start, "number") and _only_dashes(head[start]):
            start += 1
    else:
        start = next(at for at in rows if count(at, "number") > count(at, "word") or at == first)
        while start and len(filled(head[start - 1])) > 1 and count(start - 1, "number"):
            start -= 1
        names_at = start if header or (header is None and _names_with_numbers(head[start], numeric)) else -1
        start += names_at >= 0
    if header is False and names_at >= 0:
        names_at, start = -1, names_at

    names = [" ".join(cell.split()) for cell in head[names_at]] if names_at >= 0 else []
    return Layout(names, start, sum(bool(filled(row)) for row in head[:start]) - bool(names))


def count_footer(tail: Sequence[Row]) -> int:
    """How many of a table's last rows are totals or notes. `tail` has its blank rows still in it."""
    start, numeric = len(tail), numeric_columns(tail)
    for at in range(len(tail) - 1, 0, -1):
        cells = filled(tail[at])
        if not cells:
            continue
        kinds = {kind_of(tail[at][column]) for column in numeric}
        remark = len(cells) == 1 < len(tail[at]) and kind_of(cells[0]) == "word"
        # A name with all its values missing is still a row of the table.
        set_apart = not filled(tail[at - 1]) or "word" in kinds or ": " in cells[0] or cells[0].count(" ") > 3
        above = {cell for row in tail[:at] for cell in row}
        if not ((_SUMMARY.fullmatch(cells[0]) and cells[0] not in above) or (remark and set_apart)):
            break
        start = at
    return len(tail) - start


def _only_dashes(row: Row) -> bool:
    """A rule, or a row of units that are all "-"."""
    return bool(filled(row)) and all(set(cell.strip()) <= set("-–—=:") for cell in row)


def _names_with_numbers(row: Row, numeric: Sequence[int]) -> bool:
    """A header such as "id, 400, 410": a word over the first column of numbers."""
    return numeric[0] == 0 and kind_of(row[0]) == "word" and len(filled(row)) > 1


def _counts_off(row: Row, below: Sequence[Row], numeric: Sequence[int]) -> bool:
    """Whether `row` names its columns with numbers: pandas' 0, 1, 2, or years."""
    columns = [column for column in numeric if column < len(row) and kind_of(row[column]) == "number"]
    cells = [row[column].strip() for column in columns]
    if len(cells) < 2 or not all(cell.isascii() and cell.isdigit() for cell in cells):
        return False
    numbers = [int(cell) for cell in cells]
    under = [line[c].strip() for line in below[:40] for c in columns if c < len(line)]
    if numbers == list(range(len(numbers))):
        return not row[0].strip() or (len(under) > 0 and all("." in cell for cell in filled(under)))
    years = all(1800 <= a < b <= 2200 for a, b in pairwise(numbers))
    like_years = sum(cell.isascii() and bool(re.fullmatch(r"(1[5-9]|2[0-4])\d\d", cell)) for cell in under)
    return years and columns[0] > 0 and 4 * like_years < len(under)
