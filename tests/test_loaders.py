"""The ready-made loaders: delegation, resources, load_all and explain."""

import sys
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest

import classloader as cl
from support.samples import extending, plain, unverifiable, write_tree
from support.scenario import Scenario, verdicts

pytestmark = pytest.mark.usefixtures("java_vm")


@pytest.fixture
def jars(tmp_path):
    """Two jars with a class and a resource in common."""
    return [
        str(cl.write_jar(tmp_path / f"{name}.jar", {**plain("p.Same", f"p.{name}"), "who.txt": name}))
        for name in ("One", "Two")
    ]


@pytest.mark.parametrize("child_first", [False, True])
def test_delegation_is_hotspots(referee, ours, jars, child_first):
    scenario = Scenario().loader("lib", jars[:1]).loader("web", jars[1:], "lib", child_first=child_first)
    for name in ("p.Same", "p.One", "p.Two", "p.None", "java.util.List", "p/One", "", "[Lp.One;", "[[I"):
        scenario.find_loaded("web", name).load("web", name).find_loaded("web", name)
        scenario.for_name("web", name).find_loaded("web", name).load("lib", name)
    scenario.resource("web", "who.txt").resources("web", "who.txt").resource("web", "none.txt")
    assert verdicts(ours(scenario)) == verdicts(referee(scenario))


def test_attributes(java_vm, jars):
    loader = cl.URLClassLoader(jars, name="plugins")
    cls = loader.loadClass("p.Two")
    assert (loader.name, loader.parent, loader.vm, loader.classpath) == (
        "plugins",
        java_vm.app,
        java_vm,
        jars,
    )
    assert loader.classes == {"p.Two": cls}
    assert weakref.ref(loader)() is loader
    assert loader in java_vm.loaders
    assert "plugins" in repr(loader)


def test_one_name_in_two_loaders_is_two_classes():
    one, other = (cl.URLClassLoader(plain("p.A")).loadClass("p.A") for _ in range(2))
    assert one != other
    assert not one.is_assignable_from(other)
    assert one.loader.loadClass("p.A") is one


def test_child_first_leaves_the_jdk_and_listed_packages_to_the_parent(java_vm):
    names = ["api.A", "api.sub.B", "apis.C", "javax.xml.XMLConstants", "java.lang.String"]
    parent = cl.URLClassLoader(plain(*names))
    child = cl.ChildFirstClassLoader(plain(*names, "api.Extra"), parent, parent_first="api")
    owners = [child.loadClass(name).loader for name in [*names, "api.Extra"]]
    assert owners == [parent, parent, child, java_vm.boot, java_vm.boot, child]


def test_ready_made_loaders_never_enter_python():
    loader = cl.ChildFirstClassLoader(extending("p.B", "p.A"), cl.URLClassLoader(plain("p.A")))
    events = []
    sys.setprofile(lambda frame, event, _: events.append(event))
    try:
        loader.loadClass("p.B").link()
    finally:
        sys.setprofile(None)
    assert "call" not in events


def test_a_miss_is_not_remembered(tmp_path, jars):
    loader = cl.URLClassLoader(tmp_path)
    for name, supply in [
        ("p.One", lambda: loader.addURL(jars[0])),
        ("p.X", lambda: write_tree(tmp_path, plain("p.X"))),
    ]:
        with pytest.raises(cl.ClassNotFoundException):
            loader.loadClass(name)
        supply()
        assert loader.loadClass(name).loader is loader


def test_close_closes_only_the_sources(jars):
    with cl.URLClassLoader(jars) as loader:
        cls = loader.loadClass("p.One")
    cls.link()
    assert loader.loadClass("p.One") is cls
    assert loader.loadClass("java.util.List").name == "java.util.List"
    assert loader.getResource("who.txt") is None
    with pytest.raises(cl.ClassNotFoundException):
        loader.loadClass("p.Two")


def test_resources(jars):
    loader = cl.URLClassLoader(jars)
    assert loader.getResources("who.txt") == [cl.Resource(b"One", jars[0]), cl.Resource(b"Two", jars[1])]
    assert loader.getResource("java/lang/Object.class").read().startswith(b"\xca\xfe\xba\xbe")
    assert loader.findResource("java/lang/Object.class") is None
    assert loader.getResources("none") == []


def test_a_resource_name_cannot_leave_its_directory(tmp_path):
    (tmp_path / "inside").mkdir()
    (tmp_path / "outside.txt").write_text("no")
    loader = cl.URLClassLoader(tmp_path / "inside")
    assert [loader.getResource(name) for name in ("../outside.txt", str(tmp_path / "outside.txt"))] == [
        None
    ] * 2


def test_for_name(java_vm):
    loader = cl.URLClassLoader(plain("p.A"))
    assert cl.forName("[[Lp.A;", False, loader).component_type.component_type is loader.loadClass("p.A")
    assert cl.forName("java.lang.String", initialize=False, loader=None).loader is java_vm.boot
    with pytest.raises(cl.ClassNotFoundException):
        cl.forName("p.A", initialize=False)
    assert loader.loadClass("p.A").state == "loaded"
    assert cl.forName("p.A", loader=loader).state == "initialized"
    with pytest.raises(TypeError, match="ClassLoader"):
        cl.forName("p.A", False, "app")


@pytest.mark.parametrize("threads", [None, 1, 3])
def test_load_all_puts_each_name_in_one_place(tmp_path, threads):
    files = {
        **plain("p.A", "p.Up"),
        **unverifiable("p.Bad"),
        **extending("p.Orphan", "p.Gone"),
        "p.Cut": b"\xca",
    }
    jar = cl.write_jar(tmp_path / "a.jar", {**files, "module-info.class": b"", "notes.txt": "text"})
    parent = cl.URLClassLoader(plain("p.Up"))
    loader = cl.URLClassLoader([jar, plain("p.A")], parent)
    assert list(loader.load_all(threads=threads).classes) == ["p.A", "p.Bad", "p.Up"]
    result = loader.load_all(link=True, threads=threads)
    assert {name: (cls.loader, cls.state) for name, cls in result.classes.items()} == {
        "p.A": (loader, "linked"),
        "p.Up": (parent, "linked"),
    }
    assert {name: type(error) for name, error in result.errors.items()} == {
        "p.Bad": cl.VerifyError,
        "p.Cut": cl.ClassFormatError,
        "p.Orphan": cl.NoClassDefFoundError,
    }
    assert repr(result) == "<LoadResult: 2 classes, 3 errors>"


MANY = plain(*(f"p.C{number}" for number in range(1500)))


def test_progress_is_reported_and_can_interrupt():
    def interrupt(*_):
        raise KeyboardInterrupt

    loader, calls = cl.URLClassLoader(MANY), []
    with pytest.raises(KeyboardInterrupt):
        loader.load_all(link=True, progress=interrupt)
    assert len(loader.load_all(link=True, progress=lambda *call: calls.append(call)).classes) == len(MANY)
    assert calls
    assert all(0 <= done <= total == len(MANY) for _, done, total in calls)


def test_threads_agree_on_every_class():
    loader = cl.URLClassLoader(MANY)

    def work(number):
        if number % 2:
            return loader.load_all(link=True).classes
        return {name: loader.loadClass(name, resolve=True) for name in reversed(MANY)}

    with ThreadPoolExecutor(4) as pool:
        assert all(result == loader.classes for result in list(pool.map(work, range(4))))


@pytest.mark.parametrize(
    ("misuse", "error"),
    [
        (lambda loader: loader.loadClass(None), TypeError),
        (lambda loader: loader.loadClass(b"p.A"), TypeError),
        (lambda loader: loader.loadClass("p.A\0"), cl.ClassNotFoundException),
        (lambda loader: loader.loadClass("p.\ud800"), cl.ClassNotFoundException),
        (lambda loader: loader.loadClass("x" * 100_000), cl.ClassNotFoundException),
        (lambda loader: loader.getResource(7), TypeError),
        (lambda loader: loader.explain(None), TypeError),
        (lambda loader: loader.resolveClass("p.A"), TypeError),
        (lambda loader: loader.load_all(threads=0), ValueError),
        (lambda loader: cl.URLClassLoader([], "app"), TypeError),
        (lambda loader: cl.URLClassLoader([], name=7), TypeError),
        (lambda loader: cl.ChildFirstClassLoader([], parent_first=[7]), TypeError),
    ],
)
def test_misuse_leaves_the_loader_usable(misuse, error):
    loader = cl.URLClassLoader(plain("p.A"))
    with pytest.raises(error):
        misuse(loader)
    assert loader.loadClass("p.A").name == "p.A"


@pytest.mark.parametrize("kind", [cl.URLClassLoader, cl.ChildFirstClassLoader])
@pytest.mark.parametrize("name", ["p.Same", "p.One", "p.Two", "java.sql.Date"])
def test_explain_foretells_the_load_and_loads_nothing(java_vm, jars, kind, name):
    loader = kind(jars[1], cl.URLClassLoader(jars[0]))
    before = java_vm.stats.classes_loaded
    answer = loader.explain(name)
    assert java_vm.stats.classes_loaded == before
    cls = loader.loadClass(name)
    assert (answer.loader, answer.source, answer.cached, answer.certain) == (
        cls.loader,
        cls.source,
        False,
        True,
    )
    assert answer.shadowed == [jar for jar in jars if name == "p.Same" and jar != cls.source]
    again = loader.explain(name)
    assert (again.loader, again.source, again.cached) == (cls.loader, cls.source, True)


def test_explain_lists_the_walk(java_vm, jars):
    answer = cl.URLClassLoader(jars, name="web").explain("p.Same")
    assert [(step.loader.name, step.outcome) for step in answer.steps if step.outcome != "delegated"] == [
        (java_vm.boot.name, "missed"),
        (java_vm.platform.name, "missed"),
        (java_vm.app.name, "missed"),
        ("web", "found"),
    ]
    assert str(answer).startswith(f"p.Same comes from web, {jars[0]}\n")
    assert f"shadowed: {jars[1]} (web)" in str(answer)


def test_explain_takes_resources_and_unknown_names(jars):
    loader = cl.URLClassLoader(jars)
    for name in ("who.txt", "p/Same.class"):
        answer = loader.explain(name)
        assert (answer.is_resource, answer.source, answer.shadowed) == (True, jars[0], jars[1:])
    answer = loader.explain("p.same")
    assert (answer.found, answer.loader, answer.source) == (False, None, None)
    assert "Did you mean p.Same" in answer.hints[0]
