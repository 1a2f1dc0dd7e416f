"""What the scan in C hands over: plain facts, before any judgement."""

from enum import IntEnum
from typing import NamedTuple


class Reach(IntEnum):
    """How surely running the entries meets a fault."""

    UNREACHED = 0
    GUARDED = 1  # on every path, a handler catches the error and goes on
    REACHED = 2
    CERTAIN = 3  # the application's own code gets there without taking a decision, or holds the fault itself


class Frame(NamedTuple):
    """One call on the way from an entry. `method` is a name and a descriptor."""

    class_name: str
    method: str
    line: int | None
    source: str | None


class Fault(NamedTuple):
    """One thing that would throw.

    `phase` says what fails: "load" or "link" of the class, a "reference" in its method, the "selection" of a
    method on its instances, or its loading as a service "provider".
    """

    phase: str
    error: str  # the simple name of the Java error
    message: str
    notes: str | None  # what the core knows beyond the message, a line each
    class_name: str
    method: str | None  # name and descriptor
    line: int | None
    source: str | None
    loader: str
    target_class: str | None  # the other class involved; for a missing one, its name
    target_name: str | None  # the member of it that is referred to
    target_descriptor: str | None
    target_source: str | None  # None when the class is missing
    # For a missing class, the first source that has others of its package; for a missing member, the other
    # source that it could be inherited from.
    package_source: str | None
    reach: int  # a Reach
    own: bool  # the class is the application's own
    path: tuple[tuple[str, str, int | None, str | None], ...]  # Frames, from an entry to the failing place


class Copy(NamedTuple):
    """A copy of a class other than the one that the checked loader gives."""

    class_name: str
    winner: str | None  # the source of the class that the checked loader gives
    winner_loader: str
    source: str
    loader: str
    identical: bool
    defined: bool  # its own loader defines it too, so that there are two types of this name
