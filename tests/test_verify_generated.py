"""Generated methods get HotSpot's answer, message and loads from both verifiers."""

import random

import pytest

import classloader as cl
from support import programs
from support.builder import ClassBuilder, classes
from support.verification import assert_agreement, library, with_method


def generate(family, count, seed=0):
    source = random.Random(f"{family.__name__} {seed}")
    versions = (49, 50) if family is programs.control_flow else (49, 50, 52, 52)
    methods = [(source.choice(versions), *family(source)) for _ in range(count)]
    return {method: with_method(*method) for method in methods}


@pytest.mark.parametrize("family", programs.FAMILIES)
def test_generated_methods_get_hotspots_answer(family, jdk, referee, ours, request):
    tests = generate(family, request.config.getoption("scenarios"), jdk.feature)
    assert {None, "VerifyError"} <= set(assert_agreement(tests, referee, ours).values())


@pytest.mark.jdks(17)
@pytest.mark.parametrize("family", programs.FAMILIES)
def test_checking_ahead_changes_nothing(family, jdk, request):
    """`load_all` checks classes on its workers and replays their questions; `link` checks as it loads."""

    def link(loader):
        try:
            loader.loadClass("p.Test").link()
        except cl.LinkageError as error:
            return error

    def load_all(loader):
        return loader.load_all(link=True, threads=2).errors.get("p.Test")

    def outcome(action, path):
        loader = cl.URLClassLoader(path, shared, name="test")
        loader.loadClass("p.Test")
        error = action(loader)
        loaded = [name for name in programs.CLASSES if loader.findLoadedClass(name.replace("/", "."))]
        return type(error), str(error), [name for name in loaded if name != "p/Child"]

    with cl.VM(java_home=jdk.home, classpath=[]) as vm:
        shared = cl.URLClassLoader(library(), vm.app)
        for method, test in generate(family, request.config.getoption("scenarios")).items():
            path = classes(test, ClassBuilder("p/Child", "p/Test"))
            assert outcome(load_all, path) == outcome(link, path), method
