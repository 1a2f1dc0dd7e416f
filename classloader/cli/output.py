"""Everything the commands print goes through here, so that users' text cannot command the terminal."""

import sys
lazy import json
lazy from collections.abc import Iterable
lazy from typing import TextIO

from .._text import printable


def write(lines: Iterable[str], stream: TextIO | None = None) -> None:
    stream = stream or sys.stdout
    text = "".join(f"{printable(line)}\n" for line in lines)
    encoding = stream.encoding or "utf-8"
    stream.write(text.encode(encoding, "backslashreplace").decode(encoding))
    stream.flush()


def write_json(value: object) -> None:
    sys.stdout.write(f"{json.dumps(value, indent=2)}\n")


def complain(severity: str, message: str) -> None:
    write([f"classloader: {severity}: {message}"], sys.stderr)


def error_lines(error: BaseException, *, notes: bool = True) -> list[str]:
    """An exception as the JVM would print it, and then what else is known."""
    lines = f"{type(error).__name__}: {error}".rstrip().split("\n")
    if notes:
        lines += [f"  {line}" for note in getattr(error, "__notes__", ()) for line in _lines(note, error)]
    return lines


def _lines(note: str, error: BaseException) -> list[str]:
    """A Java stack keeps its lines. In any other note a line break is a user's text, and is escaped."""
    return note.expandtabs(2).split("\n") if note == getattr(error, "java_stack", None) else [note]
