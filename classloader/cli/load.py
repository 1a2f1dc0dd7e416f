"""`classloader load`."""

from __future__ import annotations

import os
import sys
import time

from .._errors import JavaException, LimitError
from .._records import LoadResult
from .._text import count
from . import output
from .options import Option, UsageError
from .session import FAILED, OK, Session

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from .._core import ClassLoader

    Failure = tuple[ClassLoader, str, Exception]

USAGE = "[NAME...]"
OPTIONS = [
    Option("--link", None, "verify and prepare each class too"),
    Option("--initialize", None, "not available: Java code cannot be run"),
    Option("--threads", "N", "threads for loading all classes (default: one for each core)"),
]
_DETAILS = ("method", "offset", "source", "entry", "target")


def run(session: Session) -> int:
    arguments, began = session.arguments, time.perf_counter()
    if arguments.has("--initialize"):
        raise UsageError("--initialize is not available, since Java code cannot be run; --link verifies")
    link, threads = arguments.has("--link"), _threads(arguments.value("--threads"))
    if arguments.names:
        results = [(session.loaders[-1], _load_named(session, link))]
    else:
        results = [(loader, _load_all(loader, link, threads)) for loader in session.loaders]
    session.results += results
    passed = sum(len(result.classes) for _, result in results)
    failures = [(loader, *failure) for loader, result in results for failure in result.errors.items()]
    if not passed and not failures and not session.skipped_input:
        sources = os.pathsep.join(source for loader in session.loaders for source in loader.classpath)
        raise ValueError(f"found no class to load on the class path {sources}".rstrip())
    seconds = time.perf_counter() - began
    # The search for near misses is for classes asked for by name: among thousands it is noise.
    notes = bool(arguments.names)
    if session.json:
        output.write_json(
            {
                "java_version": session.loaders[0].vm.java_version,
                "link": link,
                "loaded": passed,
                "failed": len(failures),
                "seconds": round(seconds, 3),
                "errors": [_failure_json(failure, notes) for failure in failures],
                "warnings": session.warnings,
            }
        )
    else:
        summary = (
            f"{count(passed, 'class')} {'loaded and linked' if link else 'loaded'}, {len(failures):,} failed"
        )
        version = session.loaders[0].vm.java_version
        output.write(
            [*_failure_lines(session, failures, notes), f"{summary} (JDK {version}, {seconds:.2f} s)"]
        )
    return FAILED if failures else OK


def _threads(value: str | None) -> int | None:
    if value is not None and not (value.isdecimal() and 1 <= int(value) <= 1024):
        raise UsageError(f"--threads takes a number from 1 to 1024, not {value!r}")
    return None if value is None else int(value)


def _load_all(loader: ClassLoader, link: bool, threads: int | None) -> LoadResult:
    if not sys.stderr.isatty():
        return loader.load_all(link=link, threads=threads)
    with output.ProgressBar() as bar:
        return loader.load_all(link=link, threads=threads, progress=bar)


def _load_named(session: Session, link: bool) -> LoadResult:
    result = LoadResult({}, {})
    for name in dict.fromkeys(session.arguments.names):
        if name.endswith((".jar", ".war")) and os.path.isfile(name):
            raise UsageError(f"{name} is not a class name: give jars to -cp, and quote a wildcard ('lib/*')")
        try:
            cls = session.loaders[-1].loadClass(name)
            if link:
                cls.link()
            result.classes[name] = cls
        except (JavaException, LimitError, OSError) as error:
            result.errors[name] = error
    return result


def _failure_lines(session: Session, failures: list[Failure], notes: bool) -> Iterator[str]:
    """Each distinct error once, the commonest first, with the classes that it stops."""
    groups: dict[tuple[type, str], list[Failure]] = {}
    for failure in failures:
        groups.setdefault((type(failure[2]), str(failure[2])), []).append(failure)
    for group in sorted(groups.values(), key=len, reverse=True):
        first = group[0][2]
        yield from output.error_lines(first, notes=notes or getattr(first, "_missed_in", None) is None)
        if isinstance(first.__cause__, OSError):
            yield f"  Caused by: {first.__cause__}"
        for loader, name, _ in group:
            yield f"  FAILED {name} [{loader.name}]" if len(session.loaders) > 1 else f"  FAILED {name}"
        yield ""


def _failure_json(failure: Failure, notes: bool) -> dict[str, object]:
    loader, name, error = failure
    return {
        "name": name,
        "loader": loader.name,
        "error": type(error).__name__,
        "message": str(error),
        "class_at_fault": getattr(error, "class_name", None),
        **{detail: getattr(error, detail, None) for detail in _DETAILS},
        "notes": list(getattr(error, "__notes__" if notes else "_notes", ())),
    }
