"""Plain facts, mostly from the scan in C, before any judgement."""

from enum import IntEnum
from typing import Any, NamedTuple

from .._classpath import MANIFEST

#: The phase of the warning that two loaders of one chain each define a type.
TWICE = "twice"
#: The phase of a manifest that `java -jar` refuses.
LAUNCH = "launch"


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
    method on its instances, or its loading as a service "provider". Python adds two: TWICE and LAUNCH.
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

    @property
    def is_illegal_line(self) -> bool:
        """Whether `class_name` is a line of a service file that can name no class."""
        return self.phase == "provider" and ": Illegal " in self.message


class Copy(NamedTuple):
    """A copy of a class other than the one that the checked loader gives."""

    class_name: str
    winner: str | None  # the source of the class that the checked loader gives
    winner_loader: str
    source: str
    loader: str
    identical: bool
    defined: bool  # its own loader defines it too, so that there are two types of this name


def _fault(**known: Any) -> Fault:
    return Fault._make([None] * len(Fault._fields))._replace(**{"own": False, "path": (), **known})


def launch_fault(jar: str, flaw: str) -> Fault:
    """`flaw` is what is wrong with the jar's manifest."""
    message = f"java -jar cannot start it: {flaw}"
    return _fault(
        phase=LAUNCH,
        error="LauncherError",
        message=message,
        class_name=MANIFEST,
        source=jar,
        loader="app",
        reach=Reach.CERTAIN,
        own=True,
    )


def twice_fault(copy: Copy) -> Fault:
    """`copy` is defined by its own loader too."""
    name, loaders = copy.class_name, f"{copy.winner_loader} and {copy.loader}"
    return _fault(
        phase=TWICE,
        error="ClassCastException",
        message=f"{name} is defined by both {loaders}, so a cast between them fails",
        class_name=name,
        source=copy.winner,
        loader=copy.winner_loader,
        target_class=name,
        target_source=copy.source,
        reach=Reach.UNREACHED,
    )
