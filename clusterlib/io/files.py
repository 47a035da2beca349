"""A path, bytes or a binary file as bytes, within a limit."""

from os import PathLike
from pathlib import Path
from typing import IO

from ..core.errors import InputError

Source = str | PathLike[str] | bytes | IO[bytes]


def read_bytes(source: Source, limit: int) -> bytes:
    """All of `source`, from its start. An empty file, or one of more than `limit` bytes, is refused."""
    too_large = InputError(f"The file is larger than the limit of {limit / 1e6:,.0f} MB.")
    data: object
    try:
        if isinstance(source, str | PathLike):
            if Path(source).stat().st_size > limit:
                raise too_large
            data = Path(source).read_bytes()
        elif not isinstance(source, bytes) and hasattr(source, "read"):
            if source.seekable():
                source.seek(0)
            data = source.read()
        else:
            data = source
    except OSError as error:
        raise InputError(f"The file cannot be read: {error}") from None
    if not isinstance(data, bytes):
        raise InputError("Give a path, bytes or a file opened in binary mode.")
    if not data:
        raise InputError("The file is empty.")
    if len(data) > limit:
        raise too_large
    return data
