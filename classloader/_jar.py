"""Writes jars."""

import re
import zipfile
from collections.abc import Mapping
from pathlib import Path
lazy from typing import BinaryIO

from ._classpath import MANIFEST, files_of
from ._disk import replacing
lazy from ._classpath import Files, StrPath

_LINE_BYTES = 72


def write_jar(
    path: StrPath, classes: Files, manifest: Mapping[str, object] | str | bytes | None = None
) -> Path:
    """Writes classes and resources to a jar, and returns its path.

    `manifest` is its text, or its attributes; a value that is itself a mapping makes a named section.
    The same arguments give the same bytes, and a reader sees either the old jar or the whole new one.
    """
    files = files_of(classes)
    if manifest is not None:
        files[MANIFEST] = _manifest_bytes(manifest)
    path = Path(path).expanduser()
    with replacing(path) as file:
        pack(files, file)
    return path


def pack(files: Mapping[str, bytes], file: BinaryIO) -> None:
    """Writes a jar of these files, by name, to an open file."""
    with zipfile.ZipFile(file, "w") as jar:
        # JarInputStream looks for the manifest only at the front.
        for name in sorted(files, key=lambda name: (name != MANIFEST, name)):
            entry = zipfile.ZipInfo(name, date_time=(1980, 2, 1, 0, 0, 0))
            entry.external_attr = 0o644 << 16
            # Launchers read a nested jar in place, so it must be stored.
            method = zipfile.ZIP_STORED if name.endswith(".jar") else zipfile.ZIP_DEFLATED
            jar.writestr(entry, files[name], method)


def _manifest_bytes(manifest: Mapping[str, object] | str | bytes) -> bytes:
    if isinstance(manifest, str | bytes):
        text = manifest.encode() if isinstance(manifest, str) else manifest
        return text if text.endswith((b"\n", b"\r")) else text + b"\r\n"  # Else the JVM drops the last line.
    if not isinstance(manifest, Mapping):
        raise TypeError(f"a manifest is text or a mapping of attributes, not {type(manifest).__name__}")
    main = {name: value for name, value in manifest.items() if not isinstance(value, Mapping)}
    named = [{"Name": name, **value} for name, value in manifest.items() if isinstance(value, Mapping)]
    sections = [{"Manifest-Version": "1.0", **main}, *named]
    return b"".join(
        b"".join(map(_attribute, section, section.values(), strict=True)) + b"\r\n" for section in sections
    )


def _attribute(name: str, value: object) -> bytes:
    text = str(value).lower() if isinstance(value, bool) else str(value)
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,70}", name) or re.search(r"[\r\n\0]", text):
        raise ValueError(f"a manifest cannot hold the attribute {name!r} with the value {text!r}")
    lines = [b""]
    for character in map(str.encode, f"{name}: {text}"):
        if len(lines[-1]) + len(character) > _LINE_BYTES:
            lines.append(b" ")
        lines[-1] += character
    return b"\r\n".join(lines) + b"\r\n"
