"""Turns what users call a class path into the entries that the C extension takes."""

import os
lazy import re
lazy import warnings
lazy from collections.abc import Callable, Iterable, Iterator, Mapping
lazy from typing import Any
lazy from urllib.parse import unquote

from ._errors import ClassPathWarning
lazy from ._text import printable

type StrPath = str | os.PathLike[str]
type Files = Mapping[str, bytes | bytearray | memoryview | str]
type ClassPath = StrPath | Files | Iterable[ClassPath] | None
type Entry = str | dict[str, bytes]


MANIFEST = "META-INF/MANIFEST.MF"
CLASS_MAGIC = b"\xca\xfe\xba\xbe"


class Matched(str):
    """A jar that a wildcard gave, and that the user did not name."""

    __slots__ = ()


def class_file(name: str) -> str:
    """The file that holds the class with this binary name."""
    return name.replace(".", "/") + ".class"


def files_of(mapping: Files) -> dict[str, bytes]:
    """File names to contents, from a mapping whose keys are class names or paths of resources."""
    if not hasattr(mapping, "items"):
        raise TypeError(f"expected a mapping of class name to bytes, not {type(mapping).__name__}")
    files = {}
    for key, value in mapping.items():
        if not isinstance(key, str):
            raise TypeError(f"a class or resource name must be a str, not {type(key).__name__}")
        if isinstance(value, str):
            files[key.lstrip("/")] = value.encode()
            continue
        try:
            data = value if isinstance(value, bytes) else bytes(memoryview(value))
        except TypeError:
            raise TypeError(f"the contents of {key!r} must be bytes, not {type(value).__name__}") from None
        files[class_file(key) if _names_class(key, data) else key.lstrip("/")] = data
    return files


def _names_class(key: str, data: bytes) -> bool:
    """Tells `a.B` from `log4j.properties`, even when the class is corrupt."""
    _, dot, extension = key.rpartition(".")
    if "/" in key:
        return not dot and data.startswith(CLASS_MAGIC)
    if dot and extension == "class":
        return False
    return data.startswith(CLASS_MAGIC) or not (dot and extension.isalnum() and extension.islower())


def warn(message: str) -> None:
    """Issues a ClassPathWarning from the nearest caller outside this package. The core calls it too."""
    package = os.path.join(os.path.dirname(__file__), "")
    warnings.warn(printable(message), ClassPathWarning, skip_file_prefixes=(package,))


def skip(path: str, reason: object) -> None:
    """Warns that an entry is left out."""
    warn(f"skipped class path entry {path}: {reason}")


def refuse(path: str, reason: str) -> None:
    """The `missing` of `expand` for which an entry that is left out is an error."""
    kind = OSError if os.path.exists(path) else FileNotFoundError
    raise kind(f"cannot read class path entry {path}: {reason}")


def expand(classpath: ClassPath, missing: Callable[[str, str], None] = skip) -> list[Entry]:
    """The entries of a class path, in order. `missing` is told once of each path left out, and why."""
    entries: list[Entry] = []
    seen = set()
    for item in flatten(classpath):
        if not isinstance(item, str):
            entries.append(item)
        elif item not in seen:
            seen.add(item)
            try:
                entries += _jars_in(os.path.dirname(item)) if _is_wildcard(item) else [_existing(item)]
            except OSError as error:
                missing(item, f"{error.strerror}{_hint(item)}")
    return entries


def _hint(path: str) -> str:
    """The likely slip in a path that does not exist, in parentheses."""
    slips = {
        r"\*(?!$)|[^/]\*": "the only wildcard is a whole name, as in lib/*",
        r"/https?$": "a class path holds local files, and no URL is fetched",
        "\ufeff": "it holds a byte-order mark",
        r"[\r\n]": "it holds a line break",
        ";": f"entries are separated by {os.pathsep!r}, not by ';'",
        r"\\": "folders are separated by '/', not by a backslash",
        r"/[\"']|[\"']$": "the quotes are taken as part of the name",
        r"/\s|\s$": "the spaces around it are taken as part of the name",
    }
    return next((f" ({slip})" for sign, slip in slips.items() if re.search(sign, path)), "")


def flatten(classpath: ClassPath) -> Iterator[Entry]:
    """Each mapping's files and each path, made absolute. Wildcards stay as they are."""
    item: Any = classpath
    if isinstance(item, Matched):
        yield item
    elif isinstance(item, str):
        yield from map(_absolute, _split(item))
    elif isinstance(item, os.PathLike):
        yield _absolute(os.fsdecode(item))
    elif hasattr(item, "items"):
        yield files_of(item)
    elif hasattr(item, "__iter__") and not isinstance(item, bytes | bytearray | memoryview):
        for part in item:
            yield from flatten(part)
    elif item is not None:
        raise TypeError(
            "a class path is a path, a mapping of class name to bytes, or a list of these, "
            f"not {type(item).__name__}"
        )


def _split(text: str) -> list[str]:
    if text.startswith("file:/"):
        return ["/" + unquote(text.removeprefix("file:").lstrip("/"), errors="surrogateescape")]
    return [text] if os.pathsep not in text or os.path.exists(text) else text.split(os.pathsep)


def _absolute(path: str) -> str:
    path = os.path.expanduser(path)
    if ".." in path.split(os.sep):  # After a link, `..` is the parent of the link's target.
        head, _, tail = f"{os.sep}{path}{os.sep}".rpartition(f"{os.sep}..{os.sep}")
        path = os.path.join(os.path.realpath(f"{head}{os.sep}.."[1:]), tail.lstrip(os.sep))
    return os.path.abspath(path)


def _is_wildcard(path: str) -> bool:
    return os.path.basename(path) == "*" and not os.path.lexists(path)


def _jars_in(directory: str) -> list[str]:
    names = sorted(name for name in os.listdir(directory) if name.endswith((".jar", ".JAR")))
    if not names:
        skip(os.path.join(directory, "*"), "the directory holds no jar")
    return [Matched(os.path.join(directory, name)) for name in names]


def _existing(path: str) -> str:
    """Raises OSError unless there is a file at `path`, or an archive at the part before `!/`."""
    try:
        os.stat(path)
    except OSError:
        archive, separator, _ = path.rpartition("!/")
        if not separator:
            raise
        _existing(archive)
    return path
