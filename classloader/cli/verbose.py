"""`-verbose:class`, in the form of HotSpot's log."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any, TextIO, cast

from . import output
lazy from .._trace import Event
lazy from .._vm import VM


class _Log:
    """Standard output, with the classes that were defined so far ahead of whatever is written."""

    def __init__(self, vm: VM, stream: TextIO) -> None:
        self._vm = vm
        self._stream = stream
        self._trace = vm.trace()
        self._seen = 0
        self._in_a_line = False

    def write(self, text: str) -> int:
        if not self._in_a_line:
            self.catch_up()
        self._in_a_line = not text.endswith("\n")
        return self._stream.write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def catch_up(self) -> None:
        events = self._trace._since(self._seen)
        self._seen += len(events)
        output.write((self._line(event) for event in events if event.kind == "define"), self._stream)

    def _line(self, event: Event) -> str:
        return f"[{event.time:.3f}s][info][class,load] {event.name} source: {self._source(event)}"

    def _source(self, event: Event) -> str:
        for loader in self._vm.loaders:
            cls = loader.findLoadedClass(event.name) if loader.name == event.loader else None
            if cls and cls.source and os.path.isabs(source := str(cls.source)):
                return f"file:{source}/" if os.path.isdir(source) else f"file:{source}"
            if cls and cls.source:
                return str(cls.source)
        return event.loader


@contextmanager
def logging_classes(vm: VM) -> Iterator[None]:
    log = _Log(vm, sys.stdout)
    try:
        with redirect_stdout(cast(TextIO, log)):
            yield
    finally:
        log.catch_up()
