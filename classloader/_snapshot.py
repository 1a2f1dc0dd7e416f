"""Copies a class path into memory, reading again only what has changed."""

import hashlib
import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from ._archive import Archive, ArchiveCopy
from ._classpath import expand, flatten, skip
from ._core import MAX_FILE_SIZE
from ._disk import MAX_COPY_SIZE, check_size, files_to_copy, read_file
from ._errors import JavaException, LimitError
lazy from ._classpath import ClassPath

_MAX_INFLATED_SIZE = 4 << 30
# How long after a write another may still get the same time, in nanoseconds.
_FINE_TICK, _COARSE_TICK = 50_000_000, 2_000_000_000


class DirectoryCopy(dict[str, bytes]):
    """A class path entry with the files of a directory, which stays the source of their classes."""

    def __init__(self, files: dict[str, bytes], source: str) -> None:
        super().__init__(files)
        self.source = source


class Source(NamedTuple):
    """What a directory, archive or mapping held. An unchanged source keeps the same `files` object."""

    files: dict[str, bytes]  # contents; for an archive, their digests
    archive: ArchiveCopy | None = None
    error: Exception | None = None  # why it could not be read
    refers: tuple[str, ...] = ()  # the paths that its Class-Path leads to
    lacks: tuple[str, ...] = ()  # those that are not there

    @property
    def size(self) -> int:
        """The bytes that a loader takes to hold it."""
        return len(self.archive.data) if self.archive else sum(map(len, self.files.values()))

    def entry(self, path: str) -> ArchiveCopy | DirectoryCopy:
        """What a loader is given in place of `path`."""
        return self.archive or DirectoryCopy(self.files, path)

    def contents(self, files: list[str], java_home: str) -> Iterator[tuple[str, bytes]]:
        """Each of these files, with what it held."""
        if self.archive is None:
            yield from ((file, self.files[file]) for file in files)
        elif files:
            with Archive(self.archive, java_home) as archive:
                yield from ((file, archive.read(file)) for file in files)


def read_archive(path: str, java_home: str) -> Source:
    """Reads every file, so that a damaged or wrongly signed one is found now."""
    try:
        with Archive(path, java_home) as archive:
            files = archive.read_all(archive.files, "the inflated content", _MAX_INFLATED_SIZE)
            copy = ArchiveCopy(path, file_of(path), read_file(file_of(path), MAX_COPY_SIZE))
            digests = {name: hashlib.sha256(data).digest() for name, data in files}
    except (JavaException, LimitError, OSError) as error:
        return Source({}, error=error.with_traceback(None))
    lacks = tuple(filter(os.path.isabs, archive.skipped))
    return Source(digests, copy, None, (*archive.referred, *filter(os.path.isfile, lacks)), lacks)


def file_of(path: str) -> str:
    """The file on disk that holds `path`, which may lead into an archive."""
    while "!/" in path and not os.path.exists(path):
        path = path.rpartition("!/")[0]
    return path


def _contents(path: str) -> bytes:
    return read_file(path, MAX_FILE_SIZE)


def _digest(path: str) -> bytes:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


class _Memo:
    """What `read` gave for each file, for as long as the file's status proves it unchanged."""

    def __init__(self, read: Callable[[str], bytes]) -> None:
        self._read = read
        self._known: dict[str, tuple[object, bytes]] = {}
        self._asked: dict[str, tuple[object, bytes]] = {}

    def get(self, path: str, status: os.stat_result | None = None) -> bytes | None:
        """None if the file is gone."""
        try:
            status = status or os.stat(path)
            # Unlike the modification time, the change time cannot be set back.
            stamp = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
            known = self._asked.get(path) or self._known.get(path)
            if known is None or known[0] != stamp:
                tick = _FINE_TICK if status.st_ctime_ns % 10**9 else _COARSE_TICK
                settled = time.time_ns() - status.st_ctime_ns > tick
                known = (stamp if settled else None, self._read(path))
        except FileNotFoundError, NotADirectoryError:
            return None
        self._asked[path] = known
        return known[1]

    def sweep(self) -> None:
        """Forgets the files that were not asked for since the last sweep."""
        self._known, self._asked = self._asked, {}


class Scanner:
    """Takes snapshots of one class path. Wildcards expand anew each time."""

    def __init__(self, classpath: ClassPath, java_home: str) -> None:
        self._entries = list(flatten(classpath))
        self._java_home = java_home
        self._contents, self._digests = _Memo(_contents), _Memo(_digest)
        self._last: dict[str, Source] = {}
        self._versions: dict[str, list[bytes | None]] = {}
        self._missing: dict[str, str] = {}

    def roots(self) -> dict[str, int]:
        """The paths to watch, each with its inode, since a watch does not follow a replaced file."""
        named = [entry.removesuffix("/*") for entry in self._entries if isinstance(entry, str)]
        roots = {}
        for path in map(file_of, [*named, *filter(os.path.isabs, self._last)]):
            try:
                roots[path] = os.stat(path).st_ino
            except OSError:
                continue
        return roots

    def scan(self) -> dict[str, Source]:
        """The sources as they are now, by name, in search order."""
        sources: dict[str, Source] = {}
        missing: dict[str, str] = {}
        for place, entry in enumerate(self._entries):
            if not isinstance(entry, str):
                sources[f"<mapping {place}>"] = Source(entry)
                continue
            pending = [str(path) for path in reversed(expand(Path(entry), missing.__setitem__))]
            while pending:
                path = os.path.normpath(pending.pop())
                if path not in sources:
                    sources[path] = self._source(path)
                    pending += reversed(sources[path].refers)
        self._contents.sweep()
        self._digests.sweep()
        self._versions = {path: version for path, version in self._versions.items() if path in sources}
        self._last, told, self._missing = sources, self._missing, missing
        for path, reason in missing.items():
            if path not in told:
                skip(path, reason)
        return sources

    def _source(self, path: str) -> Source:
        last = self._last.get(path)
        try:
            if not os.path.isdir(path):
                return self._archive(path, last)
            listed = files_to_copy(path).items()
            found = ((name, self._contents.get(os.path.join(path, name), status)) for name, status in listed)
            source = Source({name: data for name, data in found if data is not None})
        except (LimitError, OSError) as error:
            source = Source({}, error=error.with_traceback(None))
        self._versions.pop(path, None)
        return last if last and last == source else source

    def _version(self, *paths: str) -> list[bytes | None]:
        return [self._digests.get(file) if os.path.isfile(file) else None for file in map(file_of, paths)]

    def _archive(self, path: str, last: Source | None) -> Source:
        if last and self._versions.get(path) == self._version(path, *last.refers, *last.lacks):
            return last
        check_size(path, os.path.getsize(file_of(path)), MAX_COPY_SIZE)  # before its digest is taken
        before = self._version(path)
        source = read_archive(path, self._java_home)
        version = self._version(path, *source.refers, *source.lacks)
        if version[:1] != before:
            raise OSError(f"cannot read {path}: it is being written")
        self._versions[path] = version
        return source
