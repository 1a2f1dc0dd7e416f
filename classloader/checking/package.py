"""A jar, a war or an unpacked one, as a launcher reads it before it makes any loader."""

import os
import warnings
lazy from typing import Self

from .._classpath import refuse
from .._core import read_manifest
from .._errors import ClassPathWarning
from .._text import encoding_mark
from .._vm import VM
lazy from .._classpath import StrPath

_LIBRARY_HEADERS = ("bundle-symbolicname", "implementation-title", "implementation-version")


class Package:
    """Open until the end of its `with` block. `manifest` has the main attributes, by lower-case name."""

    def __init__(self, path: str, java_home: StrPath | None) -> None:
        self.path = path
        self._vm = VM(java_home=java_home)
        self.java_version = self._vm.java_version
        self._vm.app._add_entries([path])
        with warnings.catch_warnings(action="ignore", category=ClassPathWarning):  # The check itself warns.
            self.files = [file for _, files in self._vm.app._files()[:1] for file in files]
        for skipped, reason, implicit in self._vm.app._skipped():
            if not implicit:
                refuse(skipped, reason)
        manifest = self.read("META-INF/MANIFEST.MF")
        attributes, fault, line = read_manifest(manifest, self.java_version)
        self.manifest = {name.lower(): value.strip() for name, value in attributes}
        #: What is wrong with the manifest, if that keeps `java -jar` from starting it.
        self.flaw = _flaw(manifest, fault, line) if fault or "main-class" not in self.manifest else None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._vm.close()

    def read(self, file: str) -> bytes:
        """The contents of one of its files; empty when there is none."""
        resource = self._vm.app.findResource(file) if file in self.files else None
        return resource.read() if resource else b""

    def holds(self, folder: str) -> bool:
        return any(file.startswith(f"{folder}/") for file in self.files)

    def jars_in(self, folder: str) -> list[str]:
        """The jars right inside `folder`, in entry order."""
        return [file for file in self.files if file.endswith(".jar") and file.rpartition("/")[0] == folder]

    def entry(self, file: str) -> str:
        """The class-path entry for a jar or a folder inside it."""
        return os.path.join(self.path, file) if os.path.isdir(self.path) else f"{self.path}!/{file}"

    @property
    def is_library(self) -> bool:
        """Whether it cannot be run, and says which published artifact it is."""
        return "main-class" not in self.manifest and (
            any(header in self.manifest for header in _LIBRARY_HEADERS) or self.holds("META-INF/maven")
        )


def _flaw(manifest: bytes, fault: str | None, line: int) -> str | None:
    if mark := encoding_mark(manifest):
        return f"its manifest {mark}"
    if fault:
        return f"{fault} (line {line} of its manifest)"
    if manifest.replace(b"\r", b"\n").rpartition(b"\n")[2].lower().startswith(b"main-class:"):
        return "the Main-Class line of its manifest does not end in a line break"
    return None
