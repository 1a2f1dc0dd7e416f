"""What every command shares: the VM and the loaders that the options describe, and the exit status."""

from __future__ import annotations

import os
import warnings

from .._classpath import expand
from .._errors import ClassPathWarning
from .._vm import VM
from ..loaders import ChildFirstClassLoader, URLClassLoader
from . import output
from .options import Arguments, UsageError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from .._classpath import Entry
    from .._core import ClassLoader

OK, FAILED, UNUSABLE = 0, 1, 2


class Session:
    """One run of one command."""

    def __init__(self, arguments: Arguments) -> None:
        self.arguments = arguments
        if arguments.value("--format") not in (None, "text", "json"):
            raise UsageError(f"--format is text or json, not {arguments.value('--format')!r}")
        self.json = arguments.value("--format") == "json"
        self.warnings: list[str] = []
        #: Whatever a command leaves here is not freed before the process ends.
        self.results: list[object] = []
        self._named: list[Entry] = []
        self._loaders: list[ClassLoader] = []

    def run(self, command: Callable[[Session], int]) -> int:
        with warnings.catch_warnings():
            warnings.simplefilter("always", ClassPathWarning)
            warnings.showwarning = lambda message, *_, **__: self._warn(str(message))
            status = command(self)
        return UNUSABLE if self.skipped_input else status

    def _warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)
            output.complain("error" if self._is_about_input(message) else "warning", message)

    def _is_about_input(self, warning: str) -> bool:
        return any(warning.startswith(f"skipped class path entry {entry}: ") for entry in self._named)

    @property
    def skipped_input(self) -> bool:
        """Whether something that the user named could not be read."""
        return any(map(self._is_about_input, self.warnings))

    @property
    def loaders(self) -> list[ClassLoader]:
        """The app loader, then each child below it. Starts the VM on first use."""
        if not self._loaders:
            self._start()
        return self._loaders

    def _start(self) -> None:
        arguments = self.arguments
        children = [given for given in arguments.given if given[0] in ("--child", "--child-first")]
        classpath = arguments.value("-cp")
        if classpath is None:
            classpath = os.environ.get("CLASSPATH") or (None if children else ".")
        vm = VM(
            self._entries([] if classpath is None else [classpath]),
            java_home=arguments.value("--java-home"),
            boot_append=self._entries(arguments.values("--boot-append")),
            ext_dirs=arguments.value("--ext-dirs"),
            add_modules=arguments.values("--add-modules"),
            add_exports=arguments.values("--add-exports"),
            add_opens=arguments.values("--add-opens"),
            enable_preview=arguments.has("--enable-preview"),
        )
        self._loaders.append(vm.app)
        packages = [name for names in arguments.values("--parent-first") for name in names.split(",") if name]
        for number, (option, path) in enumerate(children, 1):
            entries, parent, name = self._entries([path]), self._loaders[-1], f"{option[2:]}-{number}"
            self._loaders.append(
                URLClassLoader(entries, parent, name=name)
                if option == "--child"
                else ChildFirstClassLoader(entries, parent, name=name, parent_first=packages)
            )

    def _entries(self, classpath: list[str]) -> list[Entry]:
        def refuse(path: str, reason: str) -> None:
            raise OSError(f"cannot read class path entry {path}: {reason}")

        entries = expand(classpath, missing=refuse)
        self._named += entries
        return entries

    def close(self) -> None:
        self.results.clear()
        if self._loaders:
            self._loaders[0].vm.close()
