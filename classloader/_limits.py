"""What a VM's Java code is allowed: its properties, memory, time and files."""

import os
lazy from collections.abc import Iterable, Mapping

lazy from ._classpath import StrPath

_SHIFTS = {"k": 10, "m": 20, "g": 30}
_LONGEST_TIMEOUT = 1e9


def runtime_options(
    properties: Mapping[str, str] | None,
    max_heap: int | str,
    max_stack: int | str,
    timeout: float | None,
    allow_read: StrPath | Iterable[StrPath],
) -> tuple[list[str], int, int, int, list[str]]:
    """The options as the core takes them: names and values in turn, bytes, nanoseconds and absolute paths."""
    if timeout is not None and not is_duration(timeout):
        raise ValueError(f"timeout must be a positive number of seconds or None, not {timeout!r}")
    paths = [allow_read] if isinstance(allow_read, str | os.PathLike) else allow_read or ()
    return (
        [text for pair in dict(properties or {}).items() for text in pair],
        _size("max_heap", max_heap, "1m", "4000m"),
        _size("max_stack", max_stack, "16k", "1g"),
        0 if timeout is None else max(1, int(min(timeout, _LONGEST_TIMEOUT) * 1e9)),
        [os.path.abspath(os.path.expanduser(path)) for path in paths],
    )


def is_duration(seconds: object) -> bool:
    """Whether it is a positive number."""
    return hasattr(seconds, "__float__") and float(seconds) > 0


def _bytes(size: int | str) -> int | None:
    if not isinstance(size, str):
        return size if isinstance(size, int) else None
    shift = _SHIFTS.get(size[-1:].lower(), 0)
    digits = size[:-1] if shift else size
    return int(digits) << shift if digits.isdecimal() else None


def _size(name: str, given: int | str, least: str, most: str) -> int:
    size = _bytes(given)
    if size is None or not (_bytes(least) or 0) <= size <= (_bytes(most) or 0):
        raise ValueError(
            f"{name} must be a size from {least!r} to {most!r}, in bytes or as text, not {given!r}"
        )
    return size
