"""Reads one jar or directory by a JDK's rules, and loads nothing."""

import warnings
from collections.abc import Iterable, Iterator
from typing import NamedTuple, Self

from ._core import ClassLoader
from ._errors import ClassPathWarning
from ._vm import VM
lazy from ._classpath import StrPath
lazy from ._disk import check_size


class ArchiveCopy(NamedTuple):
    """A class path entry that is read from memory, with its manifest and signatures but no Class-Path."""

    source: str  # the path of the archive, or of a jar or a folder inside it
    file: str  # the start of that path, which `data` stands for
    data: bytes


class Archive:
    """An entry, open in a scratch VM until its `with` block ends. An unreadable one raises OSError."""

    def __init__(self, entry: str | ArchiveCopy, java_home: StrPath | None) -> None:
        self.path = entry if isinstance(entry, str) else entry.source
        self._vm = VM(java_home=java_home)
        try:
            self._open(entry)
        except BaseException:
            self._vm.close()
            raise

    def _open(self, entry: str | ArchiveCopy) -> None:
        self.java_version = self._vm.java_version
        self._loader = ClassLoader(self._vm.boot)
        self._loader._add_entries([entry])
        with warnings.catch_warnings(action="ignore", category=ClassPathWarning):
            sources = self._loader._files()
        #: The paths that its Class-Path leads to, and that could not be opened.
        self.skipped = {path: reason for path, reason, _ in self._loader._skipped()}
        if self.path in self.skipped:
            raise OSError(f"cannot read class path entry {self.path}: {self.skipped[self.path]}")
        #: The size of each file, in entry order.
        self.files = sources[0][1]
        #: The paths that its Class-Path leads to, and that could.
        self.referred = [path for path, _ in sources[1:]]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._vm.close()

    def read(self, file: str) -> bytes:
        """The contents of one of its files; empty when there is none."""
        resource = self._loader.findResource(file) if file in self.files else None
        return resource.read() if resource else b""

    def read_all(self, files: Iterable[str], what: str, limit: int) -> Iterator[tuple[str, bytes]]:
        """Each file with its contents. If together they pass `limit`, a LimitError calls them `what`."""
        sizes = {file: self.files[file] for file in files if file in self.files}
        check_size(f"{what} of {self.path}", sum(sizes.values()), limit)
        return ((file, self.read(file)) for file in sizes)
