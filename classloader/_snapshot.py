"""Copies a class path into memory, reading again only what has changed."""

import hashlib
import os
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from ._classpath import expand, flatten, warn
from ._core import ClassLoader
from ._errors import ClassPathWarning, JavaException, LimitError
from ._vm import VM
lazy from ._classpath import ClassPath

Files = dict[str, bytes]

_MAX_FILE_SIZE = 256 << 20  # SOURCE_MAX_ENTRY_SIZE
# How long after a write another may still get the same time, in nanoseconds.
_FINE_TICK, _COARSE_TICK = 50_000_000, 2_000_000_000


class Copied(dict[str, bytes]):
    """The files of a jar or a directory, which stays the source of their classes."""

    def __init__(self, files: Files, source: str) -> None:
        super().__init__(files)
        self.source = source


class Source(NamedTuple):
    """What a directory, archive or mapping held. An unchanged source keeps the same `files` object."""

    files: Files
    error: Exception | None = None  # why it could not be read
    refers: tuple[str, ...] = ()  # the paths that its Class-Path leads to
    lacks: tuple[str, ...] = ()  # those that are not there


def read_archive(path: str, java_home: str) -> Source:
    """Reads by that JDK's rules, in a scratch VM, so that nothing stays open."""
    with VM(java_home=java_home) as vm:
        loader = ClassLoader(vm.boot)
        loader._add_entries([path])
        try:
            with warnings.catch_warnings(action="ignore", category=ClassPathWarning):
                sources = loader._files()
            skipped = {name: reason for name, reason, _ in loader._skipped()}
            if path in skipped:
                raise OSError(f"cannot read {path}: {skipped[path]}")
            files = {name: found.read() for name in sources[0][1] if (found := loader.findResource(name))}
        except (JavaException, LimitError, OSError) as error:
            return Source({}, error.with_traceback(None))
    broken = [name for name in skipped if os.path.isabs(name) and os.path.isfile(name)]
    refers = (*(name for name, _ in sources[1:]), *broken)
    return Source(files, None, refers, tuple(name for name in skipped if os.path.isabs(name)))


def walk(root: str, prefix: str = "", above: tuple[str, ...] = ()) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """The regular files under a directory, by resource name. Follows links, but not round a loop."""
    real = os.path.realpath(root)
    if real in above:
        return
    try:
        with os.scandir(root) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
    except FileNotFoundError, NotADirectoryError:
        return
    for entry in entries:
        if entry.is_symlink() and not os.path.exists(entry):
            continue
        if entry.is_file():
            yield prefix + entry.name, entry
        elif entry.is_dir():
            yield from walk(entry.path, f"{prefix}{entry.name}/", (*above, real))


def file_of(path: str) -> str:
    """The file on disk that holds `path`, which may lead into an archive."""
    while "!/" in path and not os.path.exists(path):
        path = path.rpartition("!/")[0]
    return path


def _contents(path: str) -> bytes:
    if os.path.getsize(path) > _MAX_FILE_SIZE:
        raise LimitError(f"{path} is larger than {_MAX_FILE_SIZE >> 20} MiB")
    return Path(path).read_bytes()


def _digest(path: str) -> bytes:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


class _Memo:
    """What `read` gave for each file, for as long as the file's status proves it unchanged."""

    def __init__(self, read: Callable[[str], bytes]) -> None:
        self._read = read
        self._known: dict[str, tuple[object, bytes]] = {}
        self._asked: dict[str, tuple[object, bytes]] = {}

    def get(self, path: str) -> bytes | None:
        """None if the file is gone."""
        try:
            status = os.stat(path)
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
                warn(f"skipped class path entry {path}: {reason}")
        return sources

    def _source(self, path: str) -> Source:
        last = self._last.get(path)
        try:
            if not os.path.isdir(path):
                return self._archive(path, last)
            found = ((name, self._contents.get(entry.path)) for name, entry in walk(path))
            source = Source({name: data for name, data in found if data is not None})
        except (LimitError, OSError) as error:
            source = Source({}, error.with_traceback(None))
        self._versions.pop(path, None)
        return last if last and last == source else source

    def _version(self, *paths: str) -> list[bytes | None]:
        return [self._digests.get(file) if os.path.isfile(file) else None for file in map(file_of, paths)]

    def _archive(self, path: str, last: Source | None) -> Source:
        if last and self._versions.get(path) == self._version(path, *last.refers, *last.lacks):
            return last
        before = self._version(path)
        source = read_archive(path, self._java_home)
        version = self._version(path, *source.refers, *source.lacks)
        if version[:1] != before:
            raise OSError(f"cannot read {path}: it is being written")
        self._versions[path] = version
        return source
