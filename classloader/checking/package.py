"""A jar, a war or an unpacked one, as a launcher reads it before it makes any loader."""

import os
lazy from collections.abc import Mapping
lazy from typing import Any

from .._archive import Archive, ArchiveCopy
from .._classpath import MANIFEST
from .._core import read_manifest
from .._text import encoding_mark

_LIBRARY_HEADERS = ("bundle-symbolicname", "implementation-title", "implementation-version")
_MAX_TEXT_SIZE = 16 << 20


class Package(Archive):
    """`manifest` has the main attributes, by lower-case name."""

    def _open(self, entry: str | ArchiveCopy) -> None:
        super()._open(entry)
        manifest = self.read_text_file(MANIFEST)
        self.manifest, fault = main_attributes(manifest, self.java_version)
        #: What is wrong with the manifest, if that keeps `java -jar` from starting it.
        self.flaw = _flaw(manifest, fault) if fault or "main-class" not in self.manifest else None

    def read_text_file(self, file: str) -> bytes:
        """As `read`, for a file that is parsed in Python."""
        return b"".join(data for _, data in self.read_all([file], file, _MAX_TEXT_SIZE))

    def holds(self, folder: str) -> bool:
        """Whether any file is under `folder`."""
        return any(file.startswith(f"{folder}/") for file in self.files)

    def jars_in(self, folder: str) -> list[str]:
        """The jars right inside `folder`, in entry order."""
        return [file for file in self.files if file.endswith(".jar") and file.rpartition("/")[0] == folder]

    def entry(self, file: str) -> str:
        """The class-path entry for a jar or a folder inside it."""
        return os.path.join(self.path, file) if os.path.isdir(self.path) else f"{self.path}!/{file}"

    def class_named_by(self, attribute: str) -> list[str]:
        """The class that an attribute of the manifest names, if it is there."""
        name = self.manifest.get(attribute)
        return [name.replace("/", ".")] if name else []

    def launch_options(self, options: Mapping[str, Any]) -> dict[str, Any]:
        """`options` for a VM, and those that `java -jar` takes from the manifest."""
        merged = dict(options)
        if self.java_version > 8:
            for option in ("add_exports", "add_opens"):
                grants = self.manifest.get(option.replace("_", "-"), "").split()
                # The launcher passes over what is not a module and a package.
                sound = [grant for grant in grants if grant.count("/") == 1 and all(grant.split("/"))]
                merged[option] = [*options.get(option, ()), *(f"{grant}=ALL-UNNAMED" for grant in sound)]
        return merged

    @property
    def is_library(self) -> bool:
        """Whether it cannot be run, and says which published artifact it is."""
        return "main-class" not in self.manifest and (
            any(header in self.manifest for header in _LIBRARY_HEADERS) or self.holds("META-INF/maven")
        )


def main_attributes(manifest: bytes, java_version: int) -> tuple[dict[str, str], str | None]:
    """A manifest's main section by lower-case name, and why that JDK finds the manifest malformed."""
    attributes, fault, line = read_manifest(manifest, java_version)
    main = {name.lower(): value.strip() for name, value in attributes}
    return main, fault and f"{fault} (line {line} of its manifest)"


def _flaw(manifest: bytes, fault: str | None) -> str | None:
    if mark := encoding_mark(manifest):
        return f"its manifest {mark}"
    if fault:
        return fault
    if manifest.replace(b"\r", b"\n").rpartition(b"\n")[2].lower().startswith(b"main-class:"):
        return "the Main-Class line of its manifest does not end in a line break"
    return None
