"""Loaders written in Python."""

import gc
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest

import classloader as cl
from support.builder import ClassBuilder, classes, interface
from support.samples import extending, plain, with_code
from support.scenario import Scenario, verdicts

pytestmark = pytest.mark.usefixtures("java_vm")
A = plain("p.A")["p.A"]
FAMILY = {**plain("p.A"), **extending("p.B", "p.A")}


class Finder(cl.ClassLoader):
    """Its __init__ does not call super()."""

    def __init__(self, files):
        self.files, self.asked = files, []

    def findClass(self, name):
        self.asked.append(name)
        return self.defineClass(name, self.files[name], source="the vault") if name in self.files else None


def overriding(base=cl.ClassLoader, /, *arguments, **methods):
    return type("Custom", (base,), methods)(*arguments)


def test_the_vm_calls_find_class_in_every_phase(java_vm):
    user = with_code("p.User", "ldc class p/Late\npop\naconst_null\ncheckcast p/B\nareturn", "()Lp/A;")
    loader = Finder({**FAMILY, **user, **plain("p.Late")})
    cls = loader.loadClass("p.User")
    assert (loader.parent, cls.source, loader.asked) == (java_vm.app, "the vault", ["p.User"])
    cls.link()
    assert sorted(loader.asked) == ["p.A", "p.B", "p.User"]
    cls.resolve()
    assert loader.asked[3:] == ["p.Late"]


def test_load_class_is_asked_what_hotspot_asks(referee, ours):
    user = with_code("p.User", "aconst_null\ncheckcast p/C\nareturn", "()Lp/A;")
    below = classes(ClassBuilder("p/C", "p/B", ["p/I"]), interface("p/I"))
    scenario = (
        Scenario().loader("up", FAMILY, record=True).loader("down", {**below, **user}, "up", record=True)
    )
    scenario.link("down", "p.User").load("down", "p.B").for_name("down", "p.B").load("down", "p.Gone")
    assert verdicts(ours(scenario)) == verdicts(referee(scenario))


def test_define_class_refuses_what_hotspot_refuses(referee, ours):
    scenario = Scenario().loader("test")
    scenario.define("test", "p.Other", A).define("test", "p/A", A).define("test", "p.A", A[:-3])
    scenario.define("test", "p.A", b"").define("test", None, A).define("test", "p.A", A)
    for name in ("java.lang.Mine", "java.mine.A"):
        scenario.define("test", name, plain(name)[name]).define("test", None, plain(name)[name])
    assert verdicts(ours(scenario)) == verdicts(referee(scenario))


def test_an_override_of_load_class_gets_the_name_alone(java_vm):
    def loadClass(self, name):
        if name in FAMILY:
            return self.findLoadedClass(name) or self.defineClass(name, FAMILY[name])
        return self.getParent().loadClass(name)

    parent = overriding(loadClass=loadClass)
    assert cl.URLClassLoader(extending("p.C", "p.B"), parent).loadClass("p.C").superclass.loader is parent


@pytest.mark.parametrize("wrap", [bytes, bytearray, memoryview])
def test_define_class_takes_a_slice_of_any_buffer(wrap):
    assert cl.ClassLoader().defineClass(None, wrap(b"abc" + A + b"de"), 3, len(A)).name == "p.A"


@pytest.mark.parametrize(
    "arguments", [("text",), (None,), (A, -1), (A, len(A) + 1), (A, 1, len(A)), (A, 0, -1)]
)
def test_define_class_checks_its_arguments(arguments):
    with pytest.raises((TypeError, ValueError, IndexError)):
        cl.ClassLoader().defineClass("p.A", *arguments)


def test_defined_bytes_are_copied():
    data = bytearray(with_code("p.A", "return")["p.A"])
    cls = cl.ClassLoader().defineClass("p.A", data)
    data[:] = bytes(len(data))
    cls.link()
    assert [method.name for method in cls.methods] == ["probe"]


def test_a_python_exception_arrives_as_itself_and_is_not_remembered():
    problems = [KeyError("no network")]

    def findClass(self, name):
        if problems:
            raise problems.pop()
        return self.defineClass(name, A)

    child = cl.URLClassLoader(
        with_code("p.User", "ldc class p/A\npop\nreturn"), overriding(findClass=findClass)
    )
    user = child.findClass("p.User")
    expected = problems[0]
    with pytest.raises(KeyError) as caught:
        user.resolve()
    assert caught.value is expected
    user.resolve()
    assert child.findLoadedClass("p.A").loader is child.parent


def test_not_found_in_python_is_the_cause_of_no_class_def_found():
    missing = cl.ClassNotFoundException("p.A is not for sale")

    def findClass(self, name):
        raise missing

    with pytest.raises(cl.NoClassDefFoundError) as caught:
        overriding(findClass=findClass).defineClass("p.B", FAMILY["p.B"])
    assert (str(caught.value), caught.value.__cause__) == ("p/A", missing)


@pytest.mark.parametrize("hook", ["findClass", "loadClass"])
@pytest.mark.parametrize(
    ("answer", "error"),
    [
        (lambda vm: None, cl.NoClassDefFoundError),
        (lambda vm: "p.A", TypeError),
        (lambda vm: vm.app.loadClass("java.lang.Object"), cl.NoClassDefFoundError),
        (lambda vm: cl.VM(plain("p.A")).app.loadClass("p.A"), (TypeError, ValueError)),
    ],
)
def test_a_wrong_answer_is_refused(java_vm, hook, answer, error):
    loader = overriding(**{hook: lambda self, name: answer(java_vm)})
    with pytest.raises(error):
        loader.defineClass("p.B", FAMILY["p.B"])
    assert loader.classes == {}


def test_endless_recursion_is_an_exception():
    with pytest.raises((RecursionError, cl.LimitError)):
        overriding(findClass=lambda self, name: self.loadClass(name)).loadClass("p.A")


def test_closing_the_vm_inside_a_hook(java_vm):
    with pytest.raises(cl.ClosedError):
        overriding(findClass=lambda self, name: java_vm.close()).defineClass("p.B", FAMILY["p.B"])


def test_a_subclass_of_url_class_loader_can_transform_bytes():
    def findClass(self, name):
        resource = self.findResource(f"{name.replace('.', '/')}.class")
        return resource and self.defineClass(name, resource.read()[::-1])

    loader = overriding(
        cl.URLClassLoader, {name: data[::-1] for name, data in FAMILY.items()}, findClass=findClass
    )
    result = loader.load_all(link=True)
    assert (list(result.classes), result.errors) == (["p.A", "p.B"], {})


def test_resource_hooks():
    mine = cl.Resource(b"mine", "generated")
    parent = overriding(findResource=lambda self, name: mine, findResources=lambda self, name: [mine])
    child = cl.URLClassLoader({"a.txt": "child"}, parent)
    assert child.getResource("a.txt") is mine
    assert [resource.read() for resource in child.getResources("a.txt")] == [b"mine", b"child"]


def test_threads_define_each_class_once():
    files = plain(*(f"p.C{number}" for number in range(200)))
    loader, together = Finder(files), threading.Barrier(4)
    assert loader.parent is not None  # Binds it to this thread's VM.

    def work(_):
        together.wait(30)
        return [loader.loadClass(name) for name in files]

    with ThreadPoolExecutor(4) as pool:
        first, *others = pool.map(work, range(4))
    assert others == [first] * 3
    assert sorted(loader.asked) == sorted(files)


def test_the_class_loading_lock_is_reentrant():
    loader = Finder(FAMILY)
    with loader.getClassLoadingLock("p.B"), loader.getClassLoadingLock("p.B"):
        assert loader.loadClass("p.B").superclass.name == "p.A"


def test_a_loader_lives_as_long_as_its_class():
    loader = Finder({**FAMILY, **with_code("p.User", "ldc class p/B\npop\nreturn")})
    cls, alive = loader.loadClass("p.User"), weakref.ref(loader)
    del loader
    gc.collect()
    cls.resolve()
    assert cls.loader is alive()
    assert cls.loader.asked == ["p.User", "p.B", "p.A"]


def test_explain_admits_what_it_cannot_know():
    loader = Finder(FAMILY)
    answer = cl.URLClassLoader(FAMILY, loader).explain("p.A")
    assert (answer.certain, loader.asked) == (False, [])
    assert "unknowable" in str(answer)
    assert loader.explain("java.lang.String").certain


@pytest.mark.parametrize("hook", ["findClass", "loadClass"])
@pytest.mark.parametrize("place", ["instance", "class", "base", "new dict", "__getattribute__"])
def test_a_parent_patched_between_two_misses_is_asked(hook, place):
    base = type("Base", (cl.ClassLoader,), {})
    parent = type("Parent", (base,), {})()
    child = cl.ClassLoader(parent)
    with pytest.raises(cl.ClassNotFoundException):
        child.loadClass("p.A")

    def define(name):
        return parent.defineClass(name, A) if name == "p.A" else parent.parent.loadClass(name)

    if place == "instance":
        setattr(parent, hook, define)
    elif place == "new dict":
        parent.__dict__ = {hook: define}
    elif place == "__getattribute__":
        base.__getattribute__ = lambda self, name: (
            define if name == hook else object.__getattribute__(self, name)
        )
    else:
        setattr(base if place == "base" else type(parent), hook, staticmethod(define))
    assert child.loadClass("p.A").loader is parent
