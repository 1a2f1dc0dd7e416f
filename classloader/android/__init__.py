"""Android's class loaders, on DEX files and APKs: see docs/android.md."""

from .dex import DexFile, parse
from .elements import Element, MultiDexFile
from .loaders import (
    BaseDexClassLoader,
    DelegateLastClassLoader,
    DexClassLoader,
    InMemoryDexClassLoader,
    PathClassLoader,
)
from .path_list import DexPathList
from .vm import VM, BootClassLoader
lazy from .patch import PatchedClass, PatchReport, check_patch

__all__ = [
    "VM",
    "BaseDexClassLoader",
    "BootClassLoader",
    "DelegateLastClassLoader",
    "DexClassLoader",
    "DexFile",
    "DexPathList",
    "Element",
    "InMemoryDexClassLoader",
    "MultiDexFile",
    "PatchReport",
    "PatchedClass",
    "PathClassLoader",
    "check_patch",
    "parse",
]
