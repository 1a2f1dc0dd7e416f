"""Thread dumps, in jstack's wording."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from ._text import abridged, binary_name, count, printable
lazy from .display_running import threads_html

# Thread.threadStatus, whose bits are those of JVM TI's thread states.
_STATES = {
    0x000: ("NEW", None),
    0x002: ("TERMINATED", None),
    0x005: ("RUNNABLE", None),
    0x0E1: ("TIMED_WAITING", "sleeping"),
    0x191: ("WAITING", "on object monitor"),
    0x1A1: ("TIMED_WAITING", "on object monitor"),
    0x291: ("WAITING", "parking"),
    0x2A1: ("TIMED_WAITING", "parking"),
    0x401: ("BLOCKED", "on object monitor"),
}
_PARKING = "parking to wait for"
_MOST_LINES = 1024


class Lock(NamedTuple):
    """A monitor that a thread has entered, or a monitor or synchronizer that it waits for."""

    action: str  # "locked", "waiting to lock", "waiting on", "parking to wait for" and so on
    address: int
    class_name: str  # "java.lang.Class for NAME" for a class's own monitor
    owner: int | None  # the id of the thread that has it; None too for "waiting on"
    depth: int  # the index of its frame

    def __str__(self) -> str:
        gap = "  " if self.action == _PARKING else " "
        return printable(f"- {self.action}{gap}<{self.address:#018x}> (a {self.class_name})")


class Frame(NamedTuple):
    """A method in progress."""

    class_name: str
    method: str
    file: str | None
    line: int | None
    module: str | None
    native: bool

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}" if self.file and self.line is not None else self.file
        place = "Native Method" if self.native else place or "Unknown Source"
        return printable(
            f"{self.class_name}.{self.method}({f'{self.module}/' if self.module else ''}{place})"
        )


@dataclass(repr=False)
class ThreadInfo:
    """One thread at one moment. `state` is a name in `Thread.State`; frames and locks are innermost first."""

    name: str
    id: int
    daemon: bool
    priority: int
    state: str
    reason: str | None
    frames: list[Frame] = field(default_factory=list)
    locks: list[Lock] = field(default_factory=list)

    @property
    def held(self) -> list[Lock]:
        """The monitors that it owns. One that it has given up in `wait()` is not among them."""
        return [lock for lock in self.locks if lock.action == "locked" and lock.owner == self.id]

    @property
    def waiting_for(self) -> Lock | None:
        """What it is blocked on, waits on or is parked for."""
        return next((lock for lock in self.locks if lock.action != "locked"), None)

    def _heading(self) -> str:
        return printable(f'"{self.name}" #{self.id}{" daemon" * self.daemon} prio={self.priority}')

    def _status(self) -> str:
        return f"{self.state} ({self.reason})" if self.reason else self.state

    def _stack(self) -> list[str]:
        lines = [(depth, f"at {frame}") for depth, frame in enumerate(self.frames)]
        lines += [(lock.depth, str(lock)) for lock in self.locks]
        return abridged([line for _, line in sorted(lines, key=lambda pair: pair[0])], _MOST_LINES)

    def __repr__(self) -> str:
        return "\n\t".join(
            [f"{self._heading()}\n   java.lang.Thread.State: {self._status()}", *self._stack()]
        )

    def _repr_html_(self) -> str:
        return ThreadDump([self])._repr_html_()


class ThreadDump(list[ThreadInfo]):
    """Every Java thread at one moment, oldest first."""

    def named(self, name: str) -> ThreadInfo:
        """The first thread with this name."""
        for thread in self:
            if thread.name == name:
                return thread
        raise KeyError(f"no thread is called {name!r}")

    @property
    def deadlocks(self) -> list[list[ThreadInfo]]:
        """Each cycle of threads, in which each waits for a lock that the next one has."""
        unvisited = {thread.id: thread for thread in self}
        cycles = []
        for start in self:
            path: dict[int | None, ThreadInfo] = {}
            at: int | None = start.id
            while at is not None and at in unvisited:
                path[at] = unvisited.pop(at)
                lock = path[at].waiting_for
                at = lock.owner if lock else None
                # A monitor is handed to a thread a moment before it wakes.
                if lock and lock.action != _PARKING and at == next(reversed(path)):
                    at = None
            if at in path:
                cycles.append(list(path.values())[list(path).index(at) :])
        return cycles

    def _deadlock_lines(self) -> Iterator[str]:
        cycles = self.deadlocks
        for cycle in cycles:
            yield from ("Found one Java-level deadlock:", "=" * 29)
            for thread, owner in pairwise([*cycle, cycle[0]]):
                lock = thread.waiting_for
                assert lock is not None
                verb = "for ownable synchronizer" if lock.action == _PARKING else "to lock monitor"
                yield printable(f'"{thread.name}":')
                yield printable(f"  waiting {verb} {lock.address:#018x} (a {lock.class_name}),")
                yield printable(f'  which is held by "{owner.name}"')
            yield ""
        if cycles:
            yield f"Found {count(len(cycles), 'deadlock')}."

    def __repr__(self) -> str:
        parts = [*map(repr, self), "\n".join(self._deadlock_lines())]
        return "\n\n".join(filter(None, parts)) or "No Java threads: no Java code has run."

    def _repr_html_(self) -> str:
        return threads_html(self)


def dump_of(rows: list[list[str]]) -> ThreadDump:
    """Reads the rows that csrc/runtime/inspect.h describes."""
    dump = ThreadDump()
    for row in rows:
        match row:
            case ["thread", name, number, daemon, priority, status]:
                state = _STATES.get(int(status), ("RUNNABLE", None))
                dump.append(ThreadInfo(name, int(number), daemon != "0", int(priority), *state))
            case ["frame", name, module, method, file, line, native]:
                known = int(line) if int(line) >= 0 else None
                frame = Frame(binary_name(name), method, file or None, known, module or None, native != "0")
                dump[-1].frames.append(frame)
            case ["lock", action, address, name, mirrored, owner]:
                name = binary_name(f"{name} for {mirrored}" if mirrored else name)
                depth = max(len(dump[-1].frames) - 1, 0)
                dump[-1].locks.append(Lock(action, int(address), name, int(owner) or None, depth))
    return dump
