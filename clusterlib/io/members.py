"""Zips, folders and loose files as one list of named files. Nothing is written to disk."""

import io
import os
import zipfile
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

from ..core.errors import InputError
from .export import natural_order
from .files import Source, read_bytes

MAX_FILES = 20_000
MAX_UNPACKED_BYTES = 2_000_000_000
MAX_FILE_BYTES = 500_000_000


@dataclass(frozen=True)
class Member:
    """One file of a collection."""

    name: str  # a relative path with forward slashes: a label only, never opened
    size: int
    read: Callable[[], bytes]  # raises InputError


def list_members(sources: Source | Sequence[Source]) -> list[Member]:
    """The files in `sources`, with folders and zips opened, in natural order: 2 comes before 10."""
    many = isinstance(sources, Sequence) and not isinstance(sources, str | bytes)
    members: list[Member] = []
    for source in sources if many else [sources]:  # type: ignore[union-attr]
        members += _open(source)  # type: ignore[arg-type]
        if len(members) > MAX_FILES:
            raise _too_many()
    if sum(member.size for member in members) > MAX_UNPACKED_BYTES:
        raise InputError(
            f"Unpacked, the files are over the limit of {MAX_UNPACKED_BYTES / 1e9:g} GB. "
            "Use fewer or smaller pictures."
        )
    return sorted(members, key=lambda member: natural_order(member.name))


def _too_many() -> InputError:
    return InputError(f"There are more files than the limit of {MAX_FILES:,}. Use a part of the set.")


def _open(source: Source) -> list[Member]:
    if isinstance(source, str | os.PathLike):
        path = Path(source)
        if path.is_dir():
            files = islice((file for file in path.rglob("*") if file.is_file()), MAX_FILES + 1)
            return [_on_disk(file, path.resolve().name / file.relative_to(path)) for file in files]
        if path.is_file() and not zipfile.is_zipfile(path):
            return [_on_disk(path, path.absolute())]
        name = path.name
    else:
        name = str(getattr(source, "name", "unnamed"))
    if isinstance(source, io.BytesIO) and not source.getvalue():  # a stray file among uploads
        return [Member(name, 0, bytes)]
    data = read_bytes(source, MAX_UNPACKED_BYTES)
    if data.startswith((b"PK\3\4", b"PK\5\6")):
        return _unzip(data, Path(name).stem)
    return [Member(name.replace("\\", "/"), len(data), lambda: data)]


def _on_disk(file: Path, name: Path) -> Member:
    return Member(name.as_posix().lstrip("/"), file.stat().st_size, partial(read_bytes, file, MAX_FILE_BYTES))


def _unzip(data: bytes, folder: str) -> list[Member]:
    # Counted by their signature first: listing millions of entries would take gigabytes. Folders count too.
    if data.count(b"PK\1\2") > 3 * MAX_FILES:
        raise _too_many()
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except (zipfile.BadZipFile, ValueError, NotImplementedError):
        raise InputError("The zip file is damaged or incomplete. Copy or pack it again.") from None

    def read(entry: zipfile.ZipInfo) -> bytes:
        if entry.file_size > MAX_FILE_BYTES:
            raise InputError(f"The file is larger than the limit of {MAX_FILE_BYTES / 1e6:,.0f} MB.")
        try:
            with archive.open(entry) as file:
                return file.read(entry.file_size)  # so a false size in the listing costs no memory
        except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, OSError, NotImplementedError):
            raise InputError("The file is damaged inside the zip. Pack it again.") from None

    entries = [entry for entry in archive.infolist() if not entry.filename.endswith(("/", "\\"))]
    if any(entry.flag_bits & 1 for entry in entries):
        raise InputError("The zip file is protected by a password. Pack it again without one.")
    # Python unpacks the other methods with no bound on the output.
    if any(entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for entry in entries):
        raise InputError(
            "The zip file uses an unusual compression. Pack it again with the standard, Deflate."
        )
    return [
        Member(f"{folder}/{entry.filename}".replace("\\", "/"), entry.file_size, partial(read, entry))
        for entry in entries
    ]
