"""What a batch reads, and where it writes."""

# Unlike Path's methods, os.path's tests do not raise for a file in a folder that may not be entered.
# ruff: noqa: PTH110, PTH112, PTH114

import io
import os
import secrets
import tempfile
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Protocol

from ..core.errors import InputError
from ..io.export import UniqueNames, natural_order
from ..io.images import IMAGE_EXTENSIONS

Inputs = str | os.PathLike[str] | IO[bytes] | Iterable[str | os.PathLike[str] | IO[bytes]]


@dataclass(frozen=True)
class InputFile:
    """`name` is how tables refer to it: its path below the folder that was given, or else its file name."""

    name: str
    source: Path | bytes


def list_inputs(inputs: Inputs, out: Path | None = None) -> list[InputFile]:
    """The given files, and the images in and below the given folders, except for those in `out`."""
    given = [inputs] if isinstance(inputs, str | os.PathLike) or hasattr(inputs, "read") else list(inputs)
    files: dict[object, InputFile] = {}
    for item in given:
        if not isinstance(item, str | os.PathLike):
            item.seek(0)  # type: ignore[union-attr]
            files[id(item)] = InputFile(str(getattr(item, "name", "image")), item.read())
        elif os.path.isdir(path := Path(item)):
            prefix = Path(path.resolve().name if len(given) > 1 else "")
            # The output folder holds an earlier run's results.
            passed = {os.path.realpath(place) for place in (path, out or path)}
            for file in sorted(_images_in(path, passed), key=lambda file: natural_order(file.as_posix())):
                name = (prefix / file.relative_to(path)).as_posix() if file != path else path.name
                files.setdefault(os.path.realpath(file), InputFile(name, file.absolute()))
        else:
            files.setdefault(os.path.realpath(path), InputFile(path.name, path.absolute()))
    if not files:
        raise InputError("No images were found. Give image files, or folders that hold some.")
    return _told_apart(list(files.values()))


def is_image_name(name: str) -> bool:
    """Whether a file that was found in a folder is meant as an image. Hidden files and folders are not."""
    path = PurePosixPath(name)
    return path.suffix[1:].lower() in IMAGE_EXTENSIONS and not any(
        part.startswith(".") for part in path.parts
    )


def output_names(files: Sequence[InputFile], ending: str) -> list[str]:
    """A distinct relative path for each file's output. a.jpg and a.png become a-jpg and a-png."""
    paths = [PurePosixPath(file.name.replace("\\", "/")) for file in files]
    stems: dict[tuple[str, str], int] = {}
    for path in paths:
        key = str(path.parent).casefold(), path.stem.casefold()
        stems[key] = stems.get(key, 0) + 1
    unique, names = UniqueNames(), []
    for path in paths:
        shared = stems[str(path.parent).casefold(), path.stem.casefold()] > 1 and path.suffix
        folders = [part for part in path.parent.parts if part not in ("/", "..")]
        names.append(
            unique(*folders, f"{path.stem}-{path.suffix[1:]}{ending}" if shared else path.stem + ending)
        )
    return names


class Destination(Protocol):
    """Where outputs go."""

    def reserve(self, names: Sequence[str], inputs: Sequence[InputFile]) -> None:
        """Raise `InputError` now if writing these would do harm."""

    def write(self, name: str, data: bytes) -> None:
        """Store one output, whole or not at all."""


class Folder:
    """Outputs on disk. Existing files are replaced only with `overwrite`, and inputs never."""

    def __init__(self, path: Path, overwrite: bool) -> None:
        self.path, self._overwrite = path, overwrite

    def reserve(self, names: Sequence[str], inputs: Sequence[InputFile]) -> None:
        existing = [self.path / name for name in names if os.path.lexists(self.path / name)]
        sources = (
            {_identity(file.source) for file in inputs if isinstance(file.source, Path)}
            if existing
            else set()
        )
        for path in existing:
            if _identity(path) in sources - {None}:
                raise InputError(f"{path} is an input and would be replaced. Choose another output folder.")
        if existing and not self._overwrite:
            others = f" and {len(existing) - 1} more outputs exist" if existing[1:] else " exists"
            raise InputError(
                f"{existing[0]}{others} already. Choose another output folder, "
                "or allow it with --overwrite (overwrite=True)."
            )
        # Find out now, not after every image has been worked through.
        for path in existing:
            if os.path.isdir(path):
                raise InputError(f"{path} is a folder, and is in the way. Choose another output folder.")
        for folder in sorted({(self.path / name).parent for name in names}):
            nearest = next(place for place in (folder, *folder.absolute().parents) if os.path.lexists(place))
            try:
                tempfile.TemporaryFile(dir=nearest).close()
            except OSError as error:
                raise InputError(
                    f"Nothing can be written into {folder}: {error.strerror}. Choose another output folder."
                ) from None

    def write(self, name: str, data: bytes) -> None:
        path = self.path / name
        draft = path.with_name(f".{secrets.token_hex(6)}.part")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                draft.write_bytes(data)
                if not self._overwrite and os.path.lexists(path):
                    raise InputError(f"{path} has appeared since the batch began, and was left as it is.")
                draft.replace(path)
            finally:
                draft.unlink(missing_ok=True)
        except OSError as error:
            raise InputError(f"{path} cannot be written: {error.strerror}.") from None


class Archive:
    """Outputs in a zip in memory, of at most `limit` bytes."""

    def __init__(self, limit: int) -> None:
        self._stream, self._limit = io.BytesIO(), limit
        self._zip = zipfile.ZipFile(self._stream, "w")

    def reserve(self, names: Sequence[str], inputs: Sequence[InputFile]) -> None:
        pass

    def write(self, name: str, data: bytes) -> None:
        if self._stream.tell() + len(data) > self._limit:
            raise InputError(
                f"The results have reached the limit of {self._limit / 1e6:,.0f} MB. "
                "Run the rest as a second batch."
            )
        self._zip.writestr(name, data)

    def finish(self) -> bytes:
        """The zip's bytes."""
        self._zip.close()
        return self._stream.getvalue()


def _images_in(folder: Path, passed: set[str]) -> Iterator[Path]:
    """Links are followed, but no folder is entered twice, nor one whose real path is in `passed`."""
    try:
        # Links come last, so that a folder goes by its own name.
        entries = sorted(folder.iterdir(), key=lambda entry: (os.path.islink(entry), entry))
    except OSError:
        yield folder  # It fails like a bad file, so that its photos do not go missing unnoticed.
        return
    for entry in entries:
        if not os.path.isdir(entry):
            if is_image_name(entry.name):
                yield entry
        elif not entry.name.startswith(".") and os.path.realpath(entry) not in passed:
            passed.add(os.path.realpath(entry))
            yield from _images_in(entry, passed)


def _told_apart(files: list[InputFile]) -> list[InputFile]:
    """Files that share a name go by their paths instead, or failing that by a number."""
    groups: dict[str, list[int]] = {}
    for index, file in enumerate(files):
        groups.setdefault(file.name, []).append(index)
    for group in (group for group in groups.values() if len(group) > 1):
        paths = [source for index in group if isinstance(source := files[index].source, Path)]
        for number, index in enumerate(group, 1):
            name, source = PurePosixPath(files[index].name), files[index].source
            if len(paths) == len(group):
                renamed = paths[number - 1].relative_to(os.path.commonpath(paths)).as_posix()
            else:
                renamed = f"{name.with_suffix('')} ({number}){name.suffix}"
            files[index] = InputFile(renamed, source)
    return files


def _identity(path: Path) -> tuple[int, int] | None:
    """The same for all names of one file, whatever their letter case or links."""
    if not os.path.exists(path):
        return None
    status = path.stat()
    return status.st_dev, status.st_ino
