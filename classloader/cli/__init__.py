"""The command line. A command is a module here with USAGE, OPTIONS and `run(session)`, listed in COMMANDS."""

import os
import sys
lazy from collections.abc import Callable, Sequence
lazy from types import ModuleType
lazy from typing import NoReturn

from .. import __version__
from .._errors import ClosedError, JavaException, JDKNotFoundError, LimitError
from . import output
from .options import COMMON, FAILED, OK, UNUSABLE, Arguments, UsageError, describe
lazy from .session import Session

COMMANDS = {
    "check": "Find every linkage failure of an application, with its cause and its fix",
    "load": "Load the named classes, or all, and report the failures",
    "run": "Run a program's main method, as java does, but confined",
    "which": "Show where a class or a resource comes from, and why",
    "show": "Print a class's structure and code",
}
# What a shell reports for a process that SIGINT or SIGPIPE ended.
INTERRUPTED, PIPE_CLOSED = 130, 141


def console() -> NoReturn:
    """Runs the command line and ends the process, without freeing what the system is about to reclaim."""
    kept: list[Session] = []
    os._exit(_guarded(sys.argv[1:], kept.append))


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs one command in this process, and returns its exit status."""
    sessions: list[Session] = []
    try:
        return _guarded(sys.argv[1:] if arguments is None else arguments, sessions.append)
    finally:
        for session in sessions:
            session.close()


def _guarded(words: Sequence[str], keep: Callable[[Session], None]) -> int:
    try:
        status = _dispatch(words, keep)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        return PIPE_CLOSED
    except UsageError as error:
        output.complain("error", f"{error} (see `classloader --help`)")
        return UNUSABLE
    except (JavaException, LimitError) as error:
        output.write(output.error_lines(error), sys.stderr)
        return FAILED
    except OSError as error:
        output.complain("error", f"{error.filename}: {error.strerror}" if error.filename else str(error))
        return UNUSABLE
    except (ClosedError, JDKNotFoundError, MemoryError, ValueError) as error:
        output.complain("error", str(error) or type(error).__name__)
        return UNUSABLE
    return status


def _dispatch(words: Sequence[str], keep: Callable[[Session], None]) -> int:
    arguments = Arguments(words)
    name = arguments.read(COMMON, until_name=True)
    if name == "help":
        arguments.given.append(("--help", ""))
        name = arguments.read(COMMON, until_name=True)
    if name is not None and name not in COMMANDS:
        raise UsageError(f"unknown command {name!r}: the commands are {', '.join(COMMANDS)}")
    command = __import__(name, globals(), level=1) if name else None
    if command and hasattr(command, "STARTS_A_PROGRAM"):
        arguments.read_until_program([*command.OPTIONS, *COMMON])
    elif command:
        arguments.read([*command.OPTIONS, *COMMON])
        arguments.refuse_unquoted_wildcard()
    if arguments.has("--help"):
        output.write(_help(name, command))
    elif arguments.has("--version"):
        output.write([f"classloader {__version__}"])
    elif command is None:
        output.write(_help(None, None), sys.stderr)
        return UNUSABLE
    else:
        session = Session(arguments, getattr(command, "FORMATS", ("text", "json")))
        keep(session)
        return session.run(command.run)
    return OK


def _help(name: str | None, command: ModuleType | None) -> list[str]:
    if name and command:
        head = [f"usage: classloader {name} [OPTION...] {command.USAGE}", "", f"{COMMANDS[name]}."]
    else:
        head = ["usage: classloader COMMAND [OPTION...] [NAME...]", "", "commands:"]
        head += [f"  {name:<8}{summary}" for name, summary in COMMANDS.items()]
    return [
        *head,
        "",
        "options:",
        *describe([*(command.OPTIONS if command else []), *COMMON]),
        "",
        "@FILE reads arguments from a file, as java does.",
        "Exit status: 0 all well, 1 classes fail, 2 wrong usage or unreadable input.",
    ]
