"""A record of what a VM did."""

import threading
import weakref
from collections.abc import Iterator
from typing import NamedTuple, Self

from ._text import printable
lazy from ._vm import VM
lazy from .display_running import trace_html


class Event(NamedTuple):
    """One thing that happened to one class."""

    kind: str  # "delegate", "define", "link", "initialize" or "unload"
    name: str
    loader: str  # the loader's name
    trigger: str | None  # what made it necessary
    time: float  # seconds since the trace began

    def __str__(self) -> str:
        trigger = f" ({self.trigger})" if self.trigger else ""
        return printable(f"{self.time * 1000:9.3f} ms  {self.kind:<8}  {self.name} [{self.loader}]{trigger}")


class Trace:
    """The events of a VM from `vm.trace()` until `stop()`. It holds only text, so it keeps nothing alive."""

    def __init__(self, vm: VM) -> None:
        self._vm = weakref.ref(vm)
        self._events: list[Event] = []
        self._lock = threading.RLock()
        self._handle = vm._start_trace()
        vm._traces.append(self)

    @property
    def events(self) -> list[Event]:
        """The events so far, oldest first."""
        return self._since(0)

    def _since(self, first: int) -> list[Event]:
        self._drain(stop=False)
        return self._events[first:]

    def stop(self) -> None:
        """Ends the recording, as the end of the `with` block or of the VM does."""
        self._drain(stop=True)

    def _drain(self, stop: bool) -> None:
        with self._lock:
            vm = self._vm()
            if vm is not None and not vm.closed and self in vm._traces:
                self._events += map(Event._make, vm._drain_trace(self._handle, stop))
                if stop:
                    vm._traces.remove(self)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def __iter__(self) -> Iterator[Event]:
        return iter(self.events)

    def __str__(self) -> str:
        return "\n".join(map(str, self.events))

    def __repr__(self) -> str:
        return f"<Trace of {len(self.events):,} events>"

    def _repr_html_(self) -> str:
        return trace_html(self.events)
