"""The loaders that the commands, and `check`, make for a class path that has DEX files."""

lazy from collections.abc import Mapping
lazy from typing import Any

from .._formats import holds_dex
from .elements import open_strictly
from .loaders import DelegateLastClassLoader, PathClassLoader
from .vm import VM
lazy from .._classpath import Entry
lazy from .._core import ClassLoader


def dex_loader(
    entries: list[Entry], parent: ClassLoader, name: str, parent_last: bool = False
) -> ClassLoader:
    """Unlike the constructors, it raises the OSError of a file that cannot be opened."""
    loader = (DelegateLastClassLoader if parent_last else PathClassLoader)([], parent, name=name)
    loader.pathList.dexElements = open_strictly(entries)
    return loader


def application_loader(entries: list[Entry], options: Mapping[str, Any]) -> ClassLoader:
    """A PathClassLoader of the DEX among `entries`, in a new VM. Its parent has the other entries, if any."""
    dex = [entry for entry in entries if holds_dex(entry)]
    others = [entry for entry in entries if entry not in dex]
    vm = VM(**options)
    try:
        vm.app._add_entries(others)
        return dex_loader(dex, vm.app if others else vm.boot, "dex") if dex else vm.app
    except BaseException:
        vm.close()
        raise
