"""The JVM's class-loading subsystem: load, verify, link and run real classes, with HotSpot's answers."""

from . import _errors
from ._core import Class, ClassLoader, Field, JavaObject, Method, class_of, parse
from ._errors import *  # noqa: F403
from ._vm import VM, current_vm
from .loaders import ChildFirstClassLoader, URLClassLoader, forName

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ._core import ClassFile
    from ._explain import Explanation
    from ._histogram import Histogram
    from ._jar import write_jar
    from ._javac import compile
    from ._layout import Layout, layout
    from ._objects import to_python
    from ._records import LoadResult, Reference, Resource
    from ._state import State
    from ._threads import ThreadDump
    from ._trace import Event, Trace
    from .checking import check
    from .checking.findings import Finding
    from .checking.report import Report
    from .encryption import EncryptedClassLoader, encrypt
    from .reloader import Reloader
else:
    # These need parts of the standard library that take longer to import than a VM takes to start.
    _DEFERRED = {
        "ClassFile": "_core",
        "EncryptedClassLoader": "encryption",
        "Event": "_trace",
        "Explanation": "_explain",
        "Finding": "checking.findings",
        "Histogram": "_histogram",
        "Layout": "_layout",
        "LoadResult": "_records",
        "Reference": "_records",
        "Reloader": "reloader",
        "Report": "checking.report",
        "Resource": "_records",
        "State": "_state",
        "ThreadDump": "_threads",
        "Trace": "_trace",
        "check": "checking",
        "compile": "_javac",
        "layout": "_layout",
        "encrypt": "encryption",
        "to_python": "_objects",
        "write_jar": "_jar",
    }

    def __getattr__(name: str) -> object:
        if name == "android":
            return __import__(name, globals(), None, ["VM"], 1)
        if name not in _DEFERRED:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        value = globals()[name] = getattr(__import__(_DEFERRED[name], globals(), None, [name], 1), name)
        return value

    def __dir__() -> list[str]:
        return sorted({*globals(), *_DEFERRED})


__version__ = "0.1.0"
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


def load_ipython_extension(shell: Any) -> None:
    """Adds the `%%java` cell magic. IPython calls this for `%load_ext classloader`."""
    from ._magic import JavaMagic

    shell.register_magic_function(JavaMagic(shell.user_ns), "cell", "java")
