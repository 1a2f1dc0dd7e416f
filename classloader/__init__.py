"""The JVM's class-loading subsystem: load, verify, link and run real classes, with HotSpot's answers."""

from . import _errors
from ._core import Class, ClassLoader, Field, JavaObject, Method, class_of, parse
from ._errors import *  # noqa: F403
from ._vm import VM, current_vm
lazy from . import android as android
lazy from ._core import ClassFile
lazy from ._explain import Explanation
lazy from ._histogram import Histogram
lazy from ._jar import write_jar
lazy from ._javac import compile
lazy from ._layout import Layout, layout
lazy from ._magic import load_ipython_extension as load_ipython_extension
lazy from ._objects import to_python
lazy from ._records import LoadResult, Reference, Resource
lazy from ._state import State
lazy from ._threads import ThreadDump
lazy from ._trace import Event, Trace
lazy from .checking import check
lazy from .checking.findings import Finding
lazy from .checking.report import Report
lazy from .encryption import EncryptedClassLoader, encrypt
lazy from .loaders import ChildFirstClassLoader, URLClassLoader, forName
lazy from .reloader import Reloader

__version__ = "0.2.0"
__all__ = [
    "VM",
    "ChildFirstClassLoader",
    "Class",
    "ClassFile",
    "ClassLoader",
    "EncryptedClassLoader",
    "Event",
    "Explanation",
    "Field",
    "Finding",
    "Histogram",
    "JavaObject",
    "Layout",
    "LoadResult",
    "Method",
    "Reference",
    "Reloader",
    "Report",
    "Resource",
    "State",
    "ThreadDump",
    "Trace",
    "URLClassLoader",
    "check",
    "class_of",
    "compile",
    "current_vm",
    "encrypt",
    "forName",
    "layout",
    "parse",
    "to_python",
    "write_jar",
]
__all__ += _errors.__all__
