"""A VM whose boot loader stands for Android's."""

lazy from typing import Any

from .. import _vm
from .._classpath import expand
from .._core import ClassLoader
from .._formats import holds_dex
from .elements import BOOT, install, open_elements
lazy from .._classpath import ClassPath, Entry


class VM(_vm.VM):
    """The boot loader has the JDK's classes, then those of `boot_classpath`.

    That is an android.jar, or framework jars of class files or DEX. Other options are `classloader.VM`'s.
    """

    __module__ = "classloader.android"

    def __init__(self, boot_classpath: ClassPath = None, **options: Any) -> None:
        entries = expand(boot_classpath)
        dex = [entry for entry in entries if holds_dex(entry)]
        jars = [entry for entry in entries if entry not in dex]
        self._framework = open_elements(dex, [])
        self._library_path = (options.get("properties") or {}).get("java.library.path")
        super().__init__(**{**options, "boot_append": [options.get("boot_append"), jars]})

    def _start(self, home: str, entries: list[Entry]) -> None:
        super()._start(home, entries)
        install(self.boot, BOOT, self._framework, "", [])

    def _blank(self) -> VM:
        blank = VM.__new__(VM)
        blank._framework, blank._library_path = self._framework, self._library_path
        return blank


class _BootLoaders(type):
    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, ClassLoader) and instance.parent is None


class BootClassLoader(metaclass=_BootLoaders):
    """Each VM has one, `vm.boot`. Calling this gives the current VM's."""

    def __new__(cls) -> Any:
        return cls.getInstance()

    @staticmethod
    def getInstance() -> ClassLoader:
        """The boot loader of the current VM."""
        return _vm.current_vm().boot
