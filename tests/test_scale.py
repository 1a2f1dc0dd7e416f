"""Large inputs get the same answers as small ones, and starting imports no more than it uses."""

import subprocess
import sys
from pathlib import Path

import pytest

import classloader as cl
from support.builder import ClassBuilder, classes

LIBRARY = {"", "._classpath", "._core", "._errors", "._vm"}
HELP = {"._text", ".cli", ".cli.options", ".cli.output"}


@pytest.mark.parametrize(
    ("work", "needed"),
    [("import classloader", LIBRARY), ("from classloader.cli import main; main(['--help'])", LIBRARY | HELP)],
)
def test_starting_imports_only_what_it_needs(work, needed):
    script = (
        f"import os, sys; sys.path.insert(0, {str(Path(cl.__file__).parents[1])!r})\n"
        f"before = set(sys.modules); {work}\n"
        "print(*sys.modules.keys() - before, file=sys.stderr)"
    )
    done = subprocess.run([sys.executable, "-S", "-c", script], capture_output=True, text=True, check=True)
    imported = set(done.stderr.split()) - {"_contextvars"}
    assert imported == {f"classloader{name}" for name in needed}


def chain(numbers):
    """C0 extends Object, and each other class the one before it."""
    return classes(*(ClassBuilder(f"C{n}", f"C{n - 1}" if n else "java/lang/Object") for n in numbers))


def test_a_missing_superclass_is_sought_again_for_each_subclass(java_vm):
    asked = []

    class Counting(cl.ClassLoader):
        def findClass(self, name):
            asked.append(name)

    result = cl.URLClassLoader(chain(range(1, 4)), Counting(java_vm.app)).load_all()
    assert [type(error) for error in result.errors.values()] == [cl.NoClassDefFoundError] * 3
    assert asked.count("C0") == 3


def test_unloading_some_loaders_keeps_the_constraints_among_the_others(java_vm):
    call = "aconst_null\naconst_null\ninvokevirtual Callee take (LShared;)V\nreturn"
    callee = classes(ClassBuilder("Callee").method("take", "(LShared;)V", code="return"))
    caller = classes(ClassBuilder("Caller").method("run", "()V", code=call))
    parents = [cl.URLClassLoader(callee, java_vm.app) for _ in range(50)]
    children = [cl.URLClassLoader(caller, parent) for parent in parents * 2]
    for child in children:
        child.loadClass("Caller").resolve()
    del children[25:], child
    java_vm.gc()
    assert java_vm.stats.classes_unloaded == 75
    shared = bytes(ClassBuilder("Shared"))
    for parent in parents:
        parent.defineClass("Shared", shared)
    for child in children:
        with pytest.raises(cl.LinkageError, match="loader constraint violation"):
            child.defineClass("Shared", shared)
