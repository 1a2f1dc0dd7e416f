"""A jar, a war or an unpacked one, as a launcher reads it before it makes any loader."""

from __future__ import annotations

import os
import warnings

from .._classpath import refuse
from .._errors import ClassPathWarning
from .._vm import VM

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Self

    from .._classpath import StrPath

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
        self.manifest = _main_attributes(self.read("META-INF/MANIFEST.MF"))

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


def _main_attributes(manifest: bytes) -> dict[str, str]:
    # A line may be folded inside a character. A last line without its newline is lost, as on the JVM.
    text = manifest.replace(b"\r\n", b"\n").replace(b"\r", b"\n").rpartition(b"\n")[0]
    lines = text.partition(b"\n\n")[0].replace(b"\n ", b"").decode(errors="replace").split("\n")
    return {name.lower(): value.strip() for name, _, value in (line.partition(": ") for line in lines)}
