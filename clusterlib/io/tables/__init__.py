"""Tables as people save them, read into numbers and text."""

from .load import TABLE_EXTENSIONS, load_table
from .numbers import AmbiguousDecimal
from .table import Selection, Table

__all__ = ["TABLE_EXTENSIONS", "AmbiguousDecimal", "Selection", "Table", "load_table"]
