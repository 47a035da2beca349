"""A loaded table, and the points chosen from it."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ...core.checks import as_choice, as_points
from ...core.errors import InputError
from .numbers import kind_of

_ID_WORDS = {"id", "idx", "index", "key", "rowid", "rownames", "uid", "zip", "zipcode", "code", "unnamed"}
# These name an id only if no value repeats: "Student number", "Matrikelnr.", "CUSTOMERID".
_ID_NAME = re.compile(
    r"#|row|sample|subject|case|obs|student|patient|participant|respondent|matr[ií]cul[ae]"
    r"|(.* )?(no|num|number|#)|.*(nr|nummer)"
    r"|(student|customer|user|patient|subject|sample|record|order|product|person|employee)(id|no)"
)
_LABEL_WORDS = {"label", "labels", "class", "cluster", "target", "group", "category", "species", "type"}
_LABEL_NAMES = {"y", "gnd", "truth", "outcome", "kind", "digit", "sex", "gender", "year"}


@dataclass(frozen=True, eq=False)
class Selection:
    """`points` (m, d) from `columns`, the table's `rows` that they came from, and how many were `dropped`.

    The table's own values are `points * scale + mean`.
    """

    points: np.ndarray
    columns: list[str]
    rows: np.ndarray
    dropped: int
    mean: np.ndarray
    scale: np.ndarray


@dataclass(frozen=True, eq=False)
class Table:
    """`values` (n, d) of every numeric column, NaN where a cell is missing, and those `columns`' names.

    `frame` holds all columns in file order, text included. `notes` says what was skipped. `sheet` is the
    worksheet or variable that was read, one of `sheets`.
    """

    values: np.ndarray
    columns: list[str]
    frame: pd.DataFrame
    notes: list[str]
    sheet: str | None
    sheets: list[str]

    @property
    def text(self) -> pd.DataFrame:
        """The columns that are not numeric."""
        return self.frame.drop(columns=self.columns)

    @cached_property
    def set_aside(self) -> dict[str, str]:
        """Numeric columns that are not measurements, each with why: "id", "label", "constant" or "sparse"."""
        roles = {name: role for at, name in enumerate(self.columns) if (role := self._role(at))}
        for kept in ("", "constant", "sparse", "label", "id"):  # something must be left to cluster
            roles = {name: role for name, role in roles.items() if role != kept}
            if len(roles) < len(self.columns):
                break
        return roles

    @property
    def measurements(self) -> list[str]:
        """The columns that are clustered by default."""
        return [name for name in self.columns if name not in self.set_aside]

    @cached_property
    def scales_differ(self) -> bool:
        """Whether one measurement spreads so much wider than another that it would decide the clusters."""
        spreads = [
            np.nanstd(self.values[:, at]) for at, c in enumerate(self.columns) if c not in self.set_aside
        ]
        return bool(max(spreads) > 3 * min(spreads))

    @cached_property
    def label_columns(self) -> list[str]:
        """The columns whose few, repeated values could be known classes, likeliest first."""
        counts = {name: self.frame[name].nunique() for name in self.name_columns}
        found = [name for name, count in counts.items() if 1 < count <= min(500, len(self.frame) / 2)]
        return sorted(
            found, key=lambda name: (not _LABEL_WORDS.intersection(_words(name)), counts[name] > 20)
        )

    @property
    def name_columns(self) -> list[str]:
        """The columns that describe a row without measuring it: text, ids and labels."""
        numeric = set(self.columns)
        return [c for c in self.frame if c not in numeric or self.set_aside.get(c) in ("id", "label")]

    def classes(self, column: str) -> tuple[np.ndarray, tuple[str, ...]]:
        """A number for each row's value in `column`, whatever its letter case, and each number's name.

        A missing value is -1.
        """
        codes, values = pd.factorize(self.frame[as_choice(column, "column", list(self.frame))])
        spellings = [unicodedata.normalize("NFKC", str(value)).casefold() for value in values]
        merged, _ = pd.factorize(
            np.array([None if s != "none" and kind_of(s) == "missing" else s for s in spellings], object)
        )
        numbers, firsts = np.unique(merged, return_index=True)
        return np.append(merged, -1)[codes], tuple(str(values[at]) for at in firsts[numbers >= 0])

    def select(self, columns: Sequence[str] | None = None, *, standardize: bool = False) -> Selection:
        """The rows that are complete in `columns`. `standardize` gives each mean 0 and deviation 1."""
        places = {name: at for at, name in enumerate(self.columns)}
        names = self.measurements if columns is None else [as_choice(c, "A column", places) for c in columns]
        if not names:
            raise InputError("Choose at least one column.")
        values = self.values[:, [places[name] for name in names]]
        rows = np.flatnonzero(~np.isnan(values).any(axis=1))
        if not len(rows):
            raise InputError("No row has a number in every chosen column. Choose fewer columns.")
        points = as_points(values[rows], "The table")
        mean, scale = np.zeros(len(names)), np.ones(len(names))
        if standardize:
            mean, scale = points.mean(axis=0), np.where(np.ptp(points, axis=0) > 0, points.std(axis=0), 1)
            points = (points - mean) / scale
        return Selection(points, names, rows, len(values) - len(rows), mean, scale)

    def with_clusters(self, selection: Selection, labels: ArrayLike) -> pd.DataFrame:
        """Every row and column in place, and then `labels`, which are empty for the dropped rows."""
        if np.shape(labels) != selection.rows.shape:
            raise InputError(f"labels must hold one number for each of the {len(selection.rows):,} points.")
        name = "cluster"
        while name in self.frame:
            name = "new " + name
        return self.frame.assign(**{name: pd.Series(labels, selection.rows, "Int64")})

    def _role(self, at: int) -> str:
        name, column = self.columns[at], self.values[:, at]
        values = column[~np.isnan(column)]
        if 2 * len(values) < len(column):
            return "sparse"
        if values.min() == values.max():
            return "constant"
        if (values != np.rint(values)).any():
            return ""
        words = _words(name)
        whole_name, unnamed = " ".join(words), bool(re.fullmatch(r"column \d+", name))
        distinct = len(pd.unique(values))
        counts_rows = (np.diff(values) == 1).all() and values[0] in (0, 1)
        if (
            _ID_WORDS.intersection(words)
            or (_ID_NAME.fullmatch(whole_name) and distinct == len(values))
            or (counts_rows and at == 0 and whole_name != "x" and len(self.columns) > 2)
            or (counts_rows and len(values) >= 20 and whole_name not in ("x", "y"))
        ):
            return "id"
        few = distinct <= 100 and 3 * distinct <= len(values)
        if whole_name in _LABEL_WORDS or (few and _LABEL_WORDS.intersection(words)):
            return "label"
        # Beside x, y is a coordinate. Files with no header keep their class first or last.
        named = whole_name in _LABEL_NAMES and not (whole_name == "y" and "x" in map(str.lower, self.columns))
        outermost = unnamed and len(self.columns) > 2 and at in (0, len(self.columns) - 1)
        numbered = values.min() in (-1, 0, 1) and np.ptp(values) <= distinct
        return (
            "label" if few and (named or (outermost and numbered and self._stands_out(at, distinct))) else ""
        )

    def _stands_out(self, at: int, distinct: int) -> bool:
        """Whether the neighboring column has many more values, as ratings beside ratings do not."""
        return len(pd.unique(self.values[:, 1 if at == 0 else at - 1])) > 2 * distinct


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
