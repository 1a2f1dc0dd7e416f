"""A scenario is a list of steps that both referee.py (on HotSpot) and twin.py (on `classloader`) can run.

    s = Scenario()
    s.loader("lib", {"p.Base": base})
    s.loader("web", [jar], parent="lib", child_first=True)
    s.link("web", "p.Main")
    assert ours(s) == referee(s)

Each side returns one `Answer` for each step that asks something: every method below but `loader`.
"""

import os
import re
from collections.abc import Mapping
from typing import NamedTuple

IDENTITY_HASH = re.compile(r" @[0-9a-f]+\b| @0x[0-9a-f]+\b")
# The hex dump that ends HotSpot's VerifyError, which we leave out.
DUMP = re.compile(r"\n  Bytecode:\n.*", re.DOTALL)
# A `select` step calls through a method handle, for which HotSpot asks loaders for these.
CALL_MACHINERY = re.compile(r".*:java\.lang\.(String|\w+Error)")


class Answer(NamedTuple):
    step: str  # "link web p.Main", so that a failed comparison says where it failed.
    value: object = None  # For a class, the name of its defining loader; for a resource, its bytes.
    error: str | None = None  # "VerifyError"; classes outside java.lang keep their package.
    message: str | None = None  # Without identity hashes.
    cause: str | None = None
    cause_message: str | None = None
    asked: tuple = ()  # "loader:name" for each loadClass call on a loader made with record=True.

    @property
    def verdict(self):
        """The answer without its messages."""
        return self._replace(message=None, cause_message=None)


def verdicts(answers):
    return [answer.verdict for answer in answers]


class Step(NamedTuple):
    kind: str
    loader: str
    name: str
    arguments: tuple = ()

    def answer(self, value=None, errors=(), asked=()):
        """`errors` lists the (Java class, message) of what was thrown, then of its causes."""
        thrown = []
        for error, message in errors[:2]:
            noise = DUMP if error == "java.lang.VerifyError" else IDENTITY_HASH
            thrown += [error.removeprefix("java.lang."), message and noise.sub("", message)]
        if thrown[2:] == ["IllegalAccessException", *thrown[1:2]]:  # MethodHandles.Lookup's, saying the same.
            del thrown[2:]
        if self.kind == "select":
            asked = [name for name in asked if not CALL_MACHINERY.fullmatch(name)]
        return Answer(f"{self.kind} {self.loader} {self.name}", value, *thrown, asked=tuple(asked))


class Scenario:
    """Loaders go by name. "boot", "platform" and "app" exist from the start."""

    def __init__(self):
        self.steps = []

    def _add(self, kind, loader, name, *arguments):
        self.steps.append(Step(kind, loader, name, arguments))
        return self

    def loader(self, name, classes=(), parent="app", *, child_first=False, record=False):
        """Makes a loader over a list of jars and directories, or over a mapping of binary name to bytes."""
        if isinstance(classes, Mapping):
            classes = {class_name: bytes(data) for class_name, data in classes.items()}
        else:
            classes = [os.path.abspath(path) for path in classes]
        return self._add("loader", name, parent, classes, child_first, record)

    def define(self, loader, name, data):
        """`defineClass`; `name` may be None."""
        return self._add("define", loader, name or "", bytes(data))

    def load(self, loader, name):
        """`loadClass`."""
        return self._add("load", loader, name)

    def for_name(self, loader, name):
        """`Class.forName`, not initializing: takes array names, and records the initiating loader."""
        return self._add("for_name", loader, name)

    def find_loaded(self, loader, name):
        """`findLoadedClass`."""
        return self._add("find_loaded", loader, name)

    def link(self, loader, name):
        """Loads, verifies and prepares, and does not initialize."""
        return self._add("link", loader, name)

    def resolve(self, loader, name):
        """Links the instructions of the class's `static void probe()`, which must be its only code.

        HotSpot runs the method, and a NullPointerException counts as success: pass null as the receiver.
        """
        return self._add("resolve", loader, name)

    def select(self, loader, name, owner, method):
        """Which method a call of `owner`'s `String method()` runs on an instance of the class (JVMS 5.4.6).

        Each such method must return its class's name, which is the value; or that is the name of an error.
        It is None if the class is abstract or `owner` is not among its supertypes.
        """
        return self._add("select", loader, name, owner, method)

    def run(self, loader, name, method="run", descriptor="()V"):
        """Calls a static method that takes no arguments. The value is its result as text."""
        return self._add("run", loader, name, method, descriptor)

    def resource(self, loader, name):
        return self._add("resource", loader, name)

    def resources(self, loader, name):
        return self._add("resources", loader, name)


def linking(*classes, record=False):
    """The commonest scenario: one loader, "test", over some `ClassBuilder`s, links the first of them."""
    scenario = Scenario().loader("test", {cls.binary_name: cls for cls in classes}, record=record)
    return scenario.link("test", classes[0].binary_name)
