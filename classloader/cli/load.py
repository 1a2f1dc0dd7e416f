"""`classloader load`."""

import os
import sys
import time
lazy from collections.abc import Iterator
lazy from contextlib import redirect_stdout

from .._errors import (
    ClassNotFoundException,
    ExceptionInInitializerError,
    JavaException,
    LimitError,
    NoClassDefFoundError,
    SystemExitError,
)
from .._formats import framework_hint
from .._records import LoadResult
from .._text import count
from . import output
from .options import FAILED, OK, RUNNING, Option, UsageError
from .session import Session
lazy from .._core import ClassLoader
lazy from .._help import Catalog
lazy from .progress import ProgressBar

type Failure = tuple[ClassLoader, str, Exception]


USAGE = "[NAME...]"
OPTIONS = [
    Option("--link", None, "verify and prepare each class too"),
    Option("--initialize", None, "link each class and run its static initializer"),
    Option("--threads", "N", "threads for loading all classes (default: one for each core)"),
    *RUNNING,
]
_DETAILS = ("method", "offset", "source", "entry", "target")


def run(session: Session) -> int:
    arguments, began = session.arguments, time.perf_counter()
    session.take_dex_files()
    initialize = arguments.has("--initialize")
    link, threads = initialize or arguments.has("--link"), _threads(arguments.value("--threads"))
    if arguments.names:
        results = [(session.loaders[-1], _load_named(session, link))]
    else:
        results = [(loader, _load_all(loader, link, threads)) for loader in session.loaders]
    if initialize:
        results = [(loader, _initialized(result)) for loader, result in results]
    session.results += results
    passed = sum(len(result.classes) for _, result in results)
    failures = [(loader, *failure) for loader, result in results for failure in result.errors.items()]
    if not passed and not failures and not session.skipped_input:
        sources = os.pathsep.join(source for loader in session.loaders for source in loader.classpath)
        hints = [hint for loader in session.loaders for hint in Catalog.of(loader).unsearched]
        raise ValueError(" ".join([f"found no class to load on the class path {sources}.", *hints]))
    seconds = time.perf_counter() - began
    # The search for near misses is for classes asked for by name: among thousands it is noise.
    notes = bool(arguments.names)
    if session.json:
        output.write_json(
            {
                "java_version": session.loaders[0].vm.java_version,
                "link": link,
                "initialize": initialize,
                "loaded": passed,
                "failed": len(failures),
                "seconds": round(seconds, 3),
                "errors": [_failure_json(failure, notes) for failure in failures],
                "warnings": session.warnings,
            }
        )
    else:
        phases = "initialized" if initialize else "loaded and linked" if link else "loaded"
        summary = f"{count(passed, 'class')} {phases}, {len(failures):,} failed"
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
    with ProgressBar() as bar:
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


def _initialized(linked: LoadResult) -> LoadResult:
    """Initializes in the order of loading. What the initializers print is kept out of the report."""
    result = LoadResult({}, dict(linked.errors))
    with redirect_stdout(sys.stderr):
        for name, cls in linked.classes.items():
            try:
                cls.initialize()
                result.classes[name] = cls
            except (JavaException, LimitError, SystemExitError) as error:
                result.errors[name] = error
    return result


def _root_cause(error: BaseException) -> str | None:
    """What an initializer threw: the error that wraps it has no message."""
    cause = error.__cause__
    if isinstance(error, ExceptionInInitializerError) and isinstance(cause, JavaException):
        return f"{cause.java_name}: {cause}".removesuffix(": ")
    return str(cause) if isinstance(cause, OSError) else None


def _behind(error: Exception) -> Exception:
    """Android reports a class whose supertype is missing as missing itself. This is the real reason."""
    if not isinstance(error, ClassNotFoundException):
        return error
    reasons = (*error.suppressed, error.__cause__)
    return next((reason for reason in reasons if isinstance(reason, NoClassDefFoundError)), error)


def _failure_lines(session: Session, failures: list[Failure], notes: bool) -> Iterator[str]:
    """Each distinct error once, the commonest first, with the classes that it stops."""
    groups: dict[tuple[type, str, str | None], list[Failure]] = {}
    for failure in failures:
        error = _behind(failure[2])
        groups.setdefault((type(error), str(error), _root_cause(error)), []).append(failure)
    for group in sorted(groups.values(), key=len, reverse=True):
        first = _behind(group[0][2])
        yield from output.error_lines(first, notes=notes or getattr(first, "_missed_in", None) is None)
        if cause := _root_cause(first):
            yield f"  Caused by: {cause}"
        for loader, name, _ in group:
            yield f"  FAILED {name} [{loader.name}]" if len(session.loaders) > 1 else f"  FAILED {name}"
        yield ""
    absent = (getattr(error, "target", None) or "" for _, _, error in failures)
    if not notes and (hint := next(filter(None, map(framework_hint, absent)), None)):
        yield hint


def _failure_json(failure: Failure, notes: bool) -> dict[str, object]:
    loader, name, error = failure
    return {
        "name": name,
        "loader": loader.name,
        "error": type(error).__name__,
        "message": str(error),
        "cause": _root_cause(error),
        "class_at_fault": getattr(error, "class_name", None),
        **{detail: getattr(error, detail, None) for detail in _DETAILS},
        "notes": list(getattr(error, "__notes__" if notes else "_notes", ())),
    }
