"""What every command shares: the VM and the loaders that the options describe, and the exit status."""

import os
import warnings
lazy from collections.abc import Callable, Sequence
lazy from itertools import accumulate
lazy from typing import Any

from .._classpath import expand, refuse
from .._errors import ClassPathWarning
from .._formats import is_android, is_named_dex
from .._text import printable
from .._vm import VM
from . import output
from .options import UNUSABLE, Arguments, UsageError
lazy from .._classpath import Entry
lazy from .._core import ClassLoader
lazy from ..android.launch import application_loader, dex_loader
lazy from ..loaders import ChildFirstClassLoader, URLClassLoader

_MOST_COLONS = 100


class Session:
    """One run of one command."""

    def __init__(self, arguments: Arguments, formats: Sequence[str]) -> None:
        self.arguments = arguments
        if arguments.value("--format") not in (None, *formats):
            raise UsageError(f"--format takes {'|'.join(formats)}, not {arguments.value('--format')!r}")
        self.json = arguments.value("--format") == "json"
        self._warnings: dict[str, None] = {}
        #: Whether something that the user named could not be read.
        self.skipped_input = False
        #: Whatever a command leaves here is not freed before the process ends.
        self.results: list[object] = []
        self._named: set[str] = set()  # as warnings spell them
        self._loaders: list[ClassLoader] = []

    def run(self, command: Callable[[Session], int]) -> int:
        with warnings.catch_warnings():
            warnings.simplefilter("always", ClassPathWarning)
            warnings.showwarning = lambda message, *_, **__: self._warn(str(message))
            status = command(self)
        return UNUSABLE if self.skipped_input else status

    def _warn(self, message: str) -> None:
        if message not in self._warnings:
            self._warnings[message] = None
            # A path may hold ": " too, so each start of the text is tried.
            parts = message.removeprefix("skipped class path entry ").split(": ")[:-1]
            is_error = not self._named.isdisjoint(accumulate(parts[:_MOST_COLONS], "{}: {}".format))
            self.skipped_input |= is_error
            output.complain("error" if is_error else "warning", message)

    @property
    def warnings(self) -> list[str]:
        """Each warning so far, once."""
        return list(self._warnings)

    @property
    def loaders(self) -> list[ClassLoader]:
        """The app loader, then each child below it. Starts the VM on first use."""
        if not self._loaders:
            self._start()
        return self._loaders

    @property
    def children(self) -> list[tuple[str, str]]:
        """Each option that adds a loader, with its class path."""
        return [given for given in self.arguments.given if given[0] in ("--child", "--child-first")]

    def vm_options(self) -> dict[str, Any]:
        """The arguments of `VM`, but for its class path."""
        arguments = self.arguments
        return {
            "java_home": arguments.value("--java-home"),
            "boot_append": self.entries(arguments.values("--boot-append")),
            "ext_dirs": arguments.value("--ext-dirs"),
            "add_modules": arguments.values("--add-modules"),
            "add_exports": arguments.values("--add-exports"),
            "add_opens": arguments.values("--add-opens"),
            "enable_preview": arguments.has("--enable-preview"),
            **self._running_options(),
            **self._android_options(),
        }

    def _android_options(self) -> dict[str, Any]:
        """Empty unless the options call for Android's boot loader."""
        jars = self.arguments.values("--android-jar")
        wanted = jars or any(is_android(self.entries([path])) for _, path in self.children)
        return {"boot_classpath": self.entries(jars)} if wanted else {}

    def _running_options(self) -> dict[str, Any]:
        arguments = self.arguments
        properties = dict(given.partition("=")[::2] for given in arguments.values("-D"))
        if "" in properties:
            raise UsageError("-D needs a name, without a space before it: -DNAME=VALUE")
        options: dict[str, Any] = {"properties": properties, "allow_read": arguments.values("--allow-read")}
        for option, name in (("-Xmx", "max_heap"), ("-Xss", "max_stack")):
            if arguments.has(option):
                options[name] = arguments.value(option)
        if (seconds := arguments.value("--timeout")) is not None:
            try:
                options["timeout"] = float(seconds)
            except ValueError:
                raise UsageError(f"--timeout takes a number of seconds, not {seconds!r}") from None
        return options

    def _start(self) -> None:
        classpath = self.arguments.value("-cp")
        if classpath is None:
            classpath = os.environ.get("CLASSPATH") or (None if self.children else ".")
        self.start(self.entries([] if classpath is None else [classpath]), self.vm_options())

    def start(self, classpath: list[Entry], options: dict[str, Any]) -> None:
        """Starts the VM with this class path in place of `-cp`."""
        if "boot_classpath" not in options and not is_android(classpath):
            self.start_at(VM(classpath, **options).app)
            return
        loader = application_loader(classpath, options)
        if loader.parent is loader.vm.app:
            self._loaders.append(loader.vm.app)
        self.start_at(loader)

    def start_at(self, loader: ClassLoader) -> None:
        """Takes over the VM of `loader`, and adds the children below that loader."""
        self._loaders.append(loader)
        for number, (option, path) in enumerate(self.children, 1):
            entries, parent, name = self.entries([path]), self._loaders[-1], f"{option[2:]}-{number}"
            self._loaders.append(self._child(entries, parent, name, option == "--child-first"))

    def _child(self, entries: list[Entry], parent: ClassLoader, name: str, first: bool) -> ClassLoader:
        if is_android(entries):
            return dex_loader(entries, parent, name, first)
        if first:
            return ChildFirstClassLoader(
                entries, parent, name=name, parent_first=self.listed("--parent-first")
            )
        return URLClassLoader(entries, parent, name=name)

    def take_dex_files(self) -> None:
        """Moves the APKs and DEX files among the names to the front of the class path."""
        arguments = self.arguments
        if files := list(filter(is_named_dex, arguments.names)):
            arguments.names = [name for name in arguments.names if name not in files]
            arguments.given.append(("-cp", os.pathsep.join([*files, *arguments.values("-cp")[-1:]])))

    def listed(self, option: str) -> list[str]:
        """The values of an option that may be repeated, and that takes several with commas between."""
        return [name for names in self.arguments.values(option) for name in names.split(",") if name]

    def entries(self, classpath: list[str]) -> list[Entry]:
        """Expands class paths that the user named, so that one that cannot be read is an error."""
        entries = expand(classpath, missing=refuse)
        self._named.update(printable(entry) for entry in entries if isinstance(entry, str))
        return entries

    def close(self) -> None:
        self.results.clear()
        if self._loaders:
            self._loaders[0].vm.close()
