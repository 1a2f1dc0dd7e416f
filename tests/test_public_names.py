"""Every public name can be looked up, and says what it is and what it takes."""

import ast
import inspect
import typing
from pathlib import Path

import pytest

import classloader as cl
from classloader import _alive, _core, _explain, _histogram, _layout, _records, _threads, android, classfile
from classloader.checking import faults, findings

STUB = ast.parse(Path(cl.__file__).with_name("_core.pyi").read_text())
STUBBED = {
    node.name: {getattr(member, "name", None) or member.target.id for member in node.body}
    for node in STUB.body
    if isinstance(node, ast.ClassDef)
}
EXPORTED = [getattr(module, name) for module in (cl, android, android.dex) for name in module.__all__]
# What users get from those, and need not name.
RETURNED = [
    *(value for value in vars(classfile).values() if getattr(value, "__module__", "") == classfile.__name__),
    *(
        getattr(_core, name)
        for name in ("ClassLoadingLock", "JavaMethod", "Statics", "FieldInfo", "MethodInfo")
    ),
    *(findings.Cause, findings.Duplicate, faults.Frame, _alive.Retention, _explain.Step, _explain.Copy),
    *(
        _histogram.ClassCount,
        _layout.Slot,
        _records.Stats,
        _threads.ThreadInfo,
        _threads.Frame,
        _threads.Lock,
    ),
]


def members(cls):
    """Its public methods and properties, each with the class of ours that declares it."""
    for owner in cls.__mro__:
        if owner.__module__.startswith("classloader"):
            for name, value in vars(owner).items():
                is_code = inspect.isroutine(value) or inspect.isgetsetdescriptor(value)
                if not name.startswith("_") and (is_code or isinstance(value, property)):
                    yield owner, name


def assert_described(what):
    assert what.__doc__, what
    function = what.fget if isinstance(what, property) else what
    if callable(function):
        parameters = inspect.signature(function).parameters.keys() - {"self", "cls"}
        hints = typing.get_type_hints(function)
        if inspect.isfunction(function):
            assert hints.keys() == parameters | {"return"}, what


@pytest.mark.parametrize("public", EXPORTED + RETURNED, ids=lambda public: public.__name__)
def test_it_has_a_docstring_a_signature_and_types(public):
    assert public.__doc__
    if public in EXPORTED:
        assert_described(public)
    if not isinstance(public, type):
        return
    if inspect.isfunction(public.__init__):
        typing.get_type_hints(public.__init__)
    for owner, name in members(public):
        member = getattr(owner, name)
        if not isinstance(member, list):  # An exception's `suppressed`.
            assert_described(member)
        if getattr(_core, owner.__name__, None) is owner:
            assert name in STUBBED[owner.__name__]


def test_android_needs_no_import_of_its_own():
    assert "android" in dir(cl)
    assert cl.android is android
