"""What a report holds: findings, their causes, and duplicate classes."""

from typing import NamedTuple

from .._text import printable
from .artifacts import Artifact
from .faults import Fault, Frame
lazy from .fixes import fix

#: Gravest first.
SEVERITIES = ("error", "warning", "info")
#: The reason of a finding that a baseline demoted.
KNOWN = "in the baseline"


def place(class_name: str, method: str | None, line: int | None) -> str:
    """As in "p.A.run:12". `method` may have its descriptor."""
    return class_name + (f".{method.partition('(')[0]}" if method else "") + (f":{line}" if line else "")


class Finding:
    """One thing that the JVM would throw, and where."""

    __slots__ = ("_fault", "_judged", "cause", "found_in", "reason", "severity")

    #: The group that it belongs to.
    cause: Cause

    def __init__(self, fault: Fault, severity: str, reason: str | None) -> None:
        self._fault = fault
        self._judged = severity  # before any baseline
        #: "error", "warning" or "info".
        self.severity = severity
        #: Why it is not graver, in a phrase.
        self.reason = reason
        #: The sources of shadowed copies that would have served.
        self.found_in: list[str] = []

    @property
    def error(self) -> str:
        """The simple name of what the JVM would throw."""
        return self._fault.error

    @property
    def message(self) -> str:
        """The message that the JVM would give."""
        return self._fault.message

    @property
    def notes(self) -> list[str]:
        """What is known beyond the JVM's message."""
        return (self._fault.notes or "").splitlines()

    @property
    def class_name(self) -> str:
        """The class that would fail, or whose code would."""
        return self._fault.class_name

    @property
    def method(self) -> str | None:
        """The name of the method whose code would fail; None when the class as a whole does."""
        return self._fault.method and self._fault.method.partition("(")[0]

    @property
    def descriptor(self) -> str | None:
        """The descriptor of `method`."""
        return self._fault.method and "".join(self._fault.method.partition("(")[1:])

    @property
    def line(self) -> int | None:
        """The line in the source file, where the class file records it."""
        return self._fault.line

    @property
    def source(self) -> str | None:
        """The jar or directory of the class that fails."""
        return self._fault.source

    @property
    def loader(self) -> str:
        """The name of the class's loader."""
        return self._fault.loader

    @property
    def target(self) -> str | None:
        """The class, or `class.member`, that is referred to."""
        owner, member = self._fault.target_class, self._fault.target_name
        return f"{owner}.{member}" if owner and member else owner

    @property
    def target_descriptor(self) -> str | None:
        """The descriptor of the field or method that is referred to."""
        return self._fault.target_descriptor

    @property
    def target_source(self) -> str | None:
        """Where the JVM would take the target from; None when it is missing."""
        return self._fault.target_source

    @property
    def path(self) -> list[Frame]:
        """The calls from an entry to the failing place; empty when no entry reaches it."""
        return [Frame(*frame) for frame in self._fault.path]

    @property
    def known(self) -> bool:
        """Whether the baseline demoted it."""
        return self.severity != self._judged

    @property
    def fix(self) -> str | None:
        """What to change, in a sentence, when that can be known."""
        return fix(self)

    @property
    def place(self) -> str:
        """The class, the method and the line."""
        return place(self.class_name, self.method, self.line)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Finding):
            return NotImplemented
        return self._fault == other._fault and self.severity == other.severity

    def __hash__(self) -> int:
        return hash(self._fault)

    def __str__(self) -> str:
        headline = self.message.partition("\n")[0]
        return printable(f"{self.severity}: {self.error}: {headline} at {self.place}")

    def __repr__(self) -> str:
        return f"<{self}>"


class Cause(str):
    """Findings that one change would mend. As a string it is its title, which names the jars."""

    #: "mismatch" (of two sources), "broken" (one source), "missing" (a library) or "twice" (defined).
    kind: str
    #: Most important first.
    findings: list[Finding]
    _setting: Setting

    @property
    def severity(self) -> str:
        """That of its gravest finding."""
        return self.findings[0].severity

    @property
    def fix(self) -> str | None:
        """That of its gravest finding."""
        return self.findings[0].fix

    @property
    def sources(self) -> list[str]:
        """The sources whose classes would fail."""
        return list(dict.fromkeys(finding.source for finding in self.findings if finding.source))


class Duplicate(NamedTuple):
    """A class with more than one copy. `winner` is the source that the checked loader takes it from."""

    class_name: str
    winner: str | None
    shadowed: list[str]
    differing: list[str]  # those of `shadowed` whose bytes are not the winner's

    @property
    def name(self) -> str:
        """The same as `class_name`."""
        return self.class_name

    @property
    def identical(self) -> bool:
        """Whether every copy has the winner's bytes."""
        return not self.differing

    @property
    def sources(self) -> list[str]:
        """Every copy, the winner first."""
        return [self.winner, *self.shadowed] if self.winner else self.shadowed


class Setting(NamedTuple):
    """What was checked, as plain data."""

    layout: str
    java_version: int
    sources: dict[str, tuple[int, int]]  # classes, and those that fail to load
    artifacts: dict[str, Artifact]
    rivals: dict[str, list[str]]  # for a source, those in which it shadows a differing class

    def artifact(self, source: str | None) -> Artifact:
        return self.artifacts.get(source or "") or Artifact(source or "classes with no source", source or "")

    def label(self, source: str | None) -> str:
        return self.artifact(source).label
