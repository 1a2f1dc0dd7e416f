"""`classloader run`. What it says of a main class that cannot be started is what `java` says."""

import os
import sys
from contextlib import nullcontext

from .._errors import (
    ClassNotFoundException,
    JavaException,
    LinkageError,
    NoClassDefFoundError,
    NoSuchMethodError,
    SystemExitError,
)
from . import output
from .options import FAILED, RUNNING, Option, UsageError
from .session import Session
lazy from .._core import ClassLoader
lazy from ..checking.package import Package
lazy from .verbose import logging_classes

USAGE = "MAIN [ARG...]"
FORMATS = ("text",)
OPTIONS = [
    Option("-jar", None, "MAIN is a jar, whose manifest names the class and the class path"),
    Option("-verbose:class -verbose", None, "print each class as it is loaded"),
    *RUNNING,
]
STARTS_A_PROGRAM = True


def run(session: Session) -> int:
    arguments = session.arguments
    if not arguments.names:
        raise UsageError("expected a main class, or -jar and a jar")
    target, *words = arguments.names
    name, flaw = _start_jar(session, target) if arguments.has("-jar") else (target, None)
    if flaw:
        return _refuse(f"Error: Invalid or corrupt jarfile {target}\nCaused by: {flaw}")
    if not name:
        return _refuse(f"no main manifest attribute, in {target}")
    loader = session.loaders[-1]
    try:
        if not arguments.has("-verbose:class"):
            return _launch(loader, name, words)
        with logging_classes(loader.vm):
            return _launch(loader, name, words)
    finally:
        for path in loader.vm.refused_reads:
            output.complain("warning", f"the program was not allowed to read {path}: see --allow-read")


def _start_jar(session: Session, path: str) -> tuple[str | None, str | None]:
    """Makes the jar the whole class path, and gives its main class and its manifest's flaw."""
    entries, options = session.entries([path]), session.vm_options()
    if len(entries) != 1:
        raise UsageError(f"-jar takes one jar, not {path}")
    with Package(str(entries[0]), options["java_home"]) as package:
        session.start(entries, package.launch_options(options))
        return package.manifest.get("main-class"), package.flaw


def _launch(loader: ClassLoader, name: str, words: list[str]) -> int:
    try:
        cls = loader.loadClass(name.replace("/", "."))
    except (ClassNotFoundException, NoClassDefFoundError) as error:
        if name.endswith(".jar") and os.path.isfile(name):
            error.add_note("To run a jar, put -jar before it. To give a wildcard to -cp, quote it.")
        return _refuse(f"Error: Could not find or load main class {name}", "Caused by: ", error)
    except LinkageError as error:
        return _refuse(f"Error: LinkageError occurred while loading main class {name}", "    ", error)
    try:
        cls.link()
    except JavaException as error:
        return _refuse(f"Error: Unable to initialize main class {cls.name}", "Caused by: ", error)
    try:
        with nullcontext() if loader is loader.vm.app else loader.as_context():
            return cls._run_main(words, True)
    except NoSuchMethodError:  # One that the program throws goes to Java's handler instead.
        return _refuse(
            f"Error: Main method not found in class {cls.name}, please define the main method as:\n"
            "   public static void main(String[] args)"
        )
    except SystemExitError as error:
        return error.status & 0xFF


def _refuse(headline: str, lead: str = "", error: JavaException | None = None) -> int:
    lines = headline.split("\n")
    if error is not None:
        first, *rest = output.error_lines(error)
        lines += [f"{lead}{error.java_name}{first.removeprefix(type(error).__name__)}", *rest]
    output.write(lines, sys.stderr)
    return FAILED
