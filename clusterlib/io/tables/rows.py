"""Rows of cells, from any reader, gathered into columns."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice

import pyarrow as pa

from ...core.errors import InputError
from .layout import Layout, Row, body, check_size, filled


def table_width(head: list[Row], layout: Layout) -> int:
    """The usual number of cells in a row, or of names if there are more of those."""
    usual = Counter(map(len, body(head[layout.start :]))).most_common(1)
    return max(len(layout.names), usual[0][0] if usual else 0)


def gather(rows: Iterator[Row], width: int, first_line: int) -> list[pa.Array]:
    """`width` columns. Short rows are padded; a row with more values than that is an error."""
    chunks, count = [], 0
    while batch := list(islice(rows, max(1, 200_000 // width))):
        check_size(count + len(batch), width)
        for at, row in enumerate(batch):
            if len(row) == width:
                continue
            if filled(row[width:]):
                raise InputError(
                    f"Line {first_line + count + at:,} has {len(row)} values, but the table has {width} "
                    "columns. Put quotes around values that hold the separator."
                )
            batch[at] = [*row[:width], *[""] * (width - len(row))]
        chunks.append(pa.array(list(chain.from_iterable(batch)), pa.string()))
        count += len(batch)
    cells = pa.chunked_array(chunks, pa.string()).combine_chunks()
    return [cells.take(pa.arange(column, max(column, len(cells)), width)) for column in range(width)]
