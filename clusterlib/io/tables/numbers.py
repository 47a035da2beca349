"""Cells to numbers, whichever way they are spelled."""

import re
import unicodedata
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...core.errors import InputError

# These patterns run in both Python's engine, for single cells, and Arrow's, for columns.
MISSING = (
    r"(?i)^(|[-–—.?]+|n/?a|n\.a\.|n\.?d\.?|<na>|null|none|missing|[-+]?(nan|inf|infinity)"
    r"|#(n/a|nv|div/0!|value!|ref!|name\?|num!|null!))$"
)
AMBIGUOUS = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}%?$"  # 1.234 or 1,234
_SPELLINGS = {
    ".": r"^[-+]?((\d+|[1-9]\d{0,2}([, ']\d{3})+|[1-9]\d?(,\d\d)+,\d{3})(\.\d*)?|\.\d+)([eE][-+]?\d+)?%?$",
    ",": r"^[-+]?((\d+|[1-9]\d{0,2}([. ']\d{3})+)(,\d+)?|,\d+)([eE][-+]?\d+)?%?$",
}
_PLAIN = re.compile(_SPELLINGS["."], re.ASCII)
_RESPELLINGS = (
    (r"^[−–]", "-"),
    (r"’", "'"),
    (r" ?[$€£¥₹] ?", ""),
    (r" %$", "%"),
    (r"^\(([\d., ']+)\)$", r"-\1"),
    (r"^([\d., ']+)-$", r"-\1"),
    (r"^([-+]?\d*\.\d+)[dD]([-+]\d+)$", r"\1e\2"),
)
# A list, because 3a and 2nd are not measurements.
_UNIT = (
    r"^(?P<number>[-+−]?[\d.,' ]*\d) ?(?P<unit>[kcmnµμ]?m[²³23]?|[kmµμ]?g|lbs?|oz|in|ft|mi|m?[lL]|m?s|sec"
    r"|min|h|days?|years?|yrs?|°[CF]?|km/h|m/s|mph|kcal|kJ|kWh?|k?Hz|[kKMG]B|bpm|mmHg|ppm|pts|USD|EUR|GBP)$"
)


def kind_of(cell: str) -> str:
    """Whether one cell is "missing", a "number" or a "word"."""
    cell = cell.strip()
    if len(cell) > 64:
        return "word"
    if _PLAIN.match(cell):
        return "number"
    if re.match(MISSING, cell):
        return "missing"
    cell = unicodedata.normalize("NFKC", cell)
    for pattern, replacement in _RESPELLINGS:
        cell = re.sub(pattern, replacement, cell)
    return "number" if any(re.match(pattern, cell, re.ASCII) for pattern in _SPELLINGS.values()) else "word"


def matches(cells: pa.Array, pattern: str) -> np.ndarray:
    """Which cells match."""
    return pc.match_substring_regex(cells, pattern).to_numpy(zero_copy_only=False)


def split_units(cells: pa.Array) -> tuple[pa.Array, list[str]]:
    """`cells` without the units after their numbers, as in "170 cm", and the units that there were."""
    if not matches(cells[:: 1 + len(cells) // 1000], _UNIT).any():
        return cells, []
    found = pc.extract_regex(cells, _UNIT)
    units = pc.unique(pc.struct_field(found, "unit").drop_null()).to_pylist()
    return pc.coalesce(pc.struct_field(found, "number"), cells), units


@dataclass(frozen=True, eq=False)
class Numbers:
    """A column that is mostly numbers, before the table's decimal mark is known."""

    cells: pa.Array
    readings: dict[str, np.ndarray]  # by decimal mark; NaN where a cell cannot be read that way
    strays: np.ndarray  # rows that hold words

    def marks(self) -> set[str]:
        """The decimal marks that some cell can only be read with."""
        if "," not in self.readings:
            fractions = self.cells.filter(pc.match_substring(self.cells, "."))
            sure = any(not matches(part, AMBIGUOUS).all() for part in (fractions[:100], fractions))
            return {"."} if sure else set()
        point, comma = np.isnan(self.readings["."]), np.isnan(self.readings[","])
        return {mark for mark, only in ((".", comma & ~point), (",", point & ~comma)) if only.any()}

    def values(self, name: str, table_marks: set[str], decimal: str | None) -> np.ndarray:
        """The numbers. 1.234 and 1,234 follow `decimal`, else the rest of the column, else the table."""
        marks = {decimal} if decimal else self.marks() or table_marks
        if "," not in self.readings and marks == {"."}:
            return self.readings["."]
        point = self.readings["."]
        comma = self.readings[","] if "," in self.readings else _read(self.cells, ",")
        differ = np.flatnonzero((point != comma) & ~np.isnan(point) & ~np.isnan(comma))
        if len(differ) and len(marks) != 1:
            row = int(differ[0])
            raise AmbiguousDecimal(
                f'"{self.cells[row].as_py()}" in row {row + 1:,} of column "{name}" could be {point[row]:g} '
                f'or {comma[row]:g}. Choose the decimal mark: "." or ",".'
            )
        first, second = (comma, point) if marks == {","} else (point, comma)
        return np.where(np.isnan(first), second, first)


class AmbiguousDecimal(InputError):
    """Nothing in the table tells whether a mark is for decimals or thousands."""


def read_numbers(cells: pa.Array) -> Numbers | None:
    """`cells` as numbers, or None for a column of text. A few words among the numbers count as missing."""
    try:
        for part in (cells[:100], cells):  # a cast that fails is slow on a long column
            plain = pc.cast(pc.if_else(pc.equal(part, ""), None, part), pa.float64())
    except pa.ArrowInvalid:
        pass
    else:
        values = _finite(plain)
        return None if np.isnan(values).all() else Numbers(cells, {".": values}, np.empty(0, int))

    present = ~matches(cells, MISSING)
    sample = np.flatnonzero(present)[:: max(1, int(present.sum()) // 50)]
    if 3 * sum(kind_of(cell) == "number" for cell in cells.take(sample).to_pylist()) <= len(sample):
        return None
    odd = pa.array(present & ~matches(cells, r"^-?[\d.,]*\d$"))
    respelled = pc.utf8_normalize(cells.filter(odd), "NFKC")
    for pattern, replacement in _RESPELLINGS:
        respelled = pc.replace_substring_regex(respelled, pattern, replacement)
    cells = pc.replace_with_mask(cells, odd, respelled)
    readings = {mark: _read(cells, mark) for mark in _SPELLINGS}
    strays = np.flatnonzero(present & np.isnan(readings["."]) & np.isnan(readings[","]))
    count = int(present.sum())
    if len(strays) > max(1, count // 5) or 2 * len(strays) >= count:
        return None
    return Numbers(cells, readings, strays)


def _read(cells: pa.Array, mark: str) -> np.ndarray:
    digits = pc.if_else(pc.match_substring_regex(cells, _SPELLINGS[mark]), cells, None)
    for other in ".,' %".replace(mark, ""):
        digits = pc.replace_substring(digits, other, "")
    values = _finite(pc.cast(pc.replace_substring(digits, mark, "."), pa.float64()))
    return np.where(pc.ends_with(cells, "%").to_numpy(zero_copy_only=False), values / 100, values)


def _finite(numbers: pa.Array) -> np.ndarray:
    values = numbers.to_numpy(zero_copy_only=False)
    return np.where(np.isfinite(values), values, np.nan)
