"""Exceptions: their hierarchy, what they carry, and the help for a missing class."""

import pickle
import traceback

import pytest

import classloader as cl
from support.samples import extending, plain, unverifiable, write_tree

pytestmark = pytest.mark.usefixtures("java_vm")
EXCEPTIONS = [
    kind for kind in map(vars(cl).get, cl.__all__) if isinstance(kind, type) and issubclass(kind, Exception)
]
JAVA = [kind for kind in EXCEPTIONS if issubclass(kind, cl.JavaException)]


def failure(loader, name):
    with pytest.raises(cl.JavaException) as caught:
        loader.loadClass(name).link()
    return caught.value


def notes(loader, name):
    return "\n".join(failure(loader, name).__notes__)


def test_the_hierarchy_is_javas(java_vm):
    java = {kind: java_vm.boot.loadClass(kind.java_name) for kind in JAVA}
    for kind in JAVA:
        assert [issubclass(kind, base) for base in JAVA] == [
            java[b].is_assignable_from(java[kind]) for b in JAVA
        ]


@pytest.mark.parametrize("kind", EXCEPTIONS)
def test_exceptions_print_and_pickle(kind):
    copy = pickle.loads(pickle.dumps(kind("text")))
    assert type(copy) is kind
    assert traceback.format_exception_only(copy) == [f"classloader.{kind.__name__}: text\n"]


def test_a_corrupt_class_names_its_jar_and_entry(tmp_path):
    jar = cl.write_jar(tmp_path / "a.jar", {"p.A": plain("p.A")["p.A"][:-4], **plain("p.B")})
    loader = cl.URLClassLoader(jar, name="web")
    error = failure(loader, "p.A")
    assert type(error) is cl.ClassFormatError
    assert f"{jar}!/p/A.class" in str(error)
    assert (error.source, error.entry, error.loader) == (str(jar), "p/A.class", "web")
    assert loader.loadClass("p.B").name == "p.B"


def test_a_verify_error_says_where():
    error = failure(cl.URLClassLoader(unverifiable("p.A")), "p.A")
    assert (error.java_name, error.throwable) == ("java.lang.VerifyError", None)
    assert (error.class_name, error.method, error.offset) == ("p.A", "probe()I", 1)


def test_errors_outlive_the_vm_and_pickle_whole():
    with cl.VM() as vm:
        error = failure(cl.URLClassLoader({**extending("p.B", "p.a"), **plain("p.A")}, vm.app), "p.B")
    copy = pickle.loads(pickle.dumps(error))
    assert (type(copy), str(copy), copy.target) == (cl.NoClassDefFoundError, "p/a", "p.a")
    assert (type(copy.__cause__), copy.__cause__.suppressed) == (cl.ClassNotFoundException, [])
    assert "Did you mean p.A" in "".join(traceback.format_exception(copy))


def test_notes_list_what_was_searched_and_take_more(tmp_path):
    jar = cl.write_jar(tmp_path / "a.jar", plain("p.A"))
    error = failure(cl.URLClassLoader(jar, name="web"), "q.Gone")
    error.add_note("mine")
    assert str(error) == "q.Gone"
    [searched, mine] = error.__notes__
    assert (searched.startswith("Searched"), searched.endswith(f"web ({jar})"), mine) == (True, True, "mine")


@pytest.mark.parametrize(
    ("name", "hint"),
    [
        ("p/q/Outer", "Did you mean p.q.Outer? A class name has dots"),
        ("p.q.Outer.class", "Did you mean p.q.Outer? A class name has no .class"),
        ("p.q.Outer ", "white space"),
        ("p.Q.outer", "Did you mean p.q.Outer (in"),
        ("p.q.Outer.In.Most", "Did you mean p.q.Outer$In$Most?"),
        ("java.util.Map.Entry", "Did you mean java.util.Map$Entry?"),
        ("Outer", "the class is p.q.Outer"),
        ("[Lp.q.Outer;", "forName"),
        ("p/q/Gone", "A class name has dots"),
        ("java/lang/String", "Did you mean java.lang.String? A class name has dots"),
        ("String", "Did you mean java.lang.String?"),
        ("int", "primitive"),
    ],
)
def test_near_misses(name, hint):
    assert hint in notes(
        cl.URLClassLoader([], cl.URLClassLoader(plain("p.q.Outer", "p.q.Outer$In$Most"))), name
    )


def test_a_misspelt_name_does_not_blame_other_loaders():
    asked, sibling = cl.URLClassLoader(plain("p.A")), cl.URLClassLoader(plain("p.A"), name="sibling")
    assert sibling.name not in notes(asked, "p/A")


def test_a_class_in_another_loader(java_vm):
    child = cl.URLClassLoader(plain("p.A"), name="plugin")
    assert "Loader plugin has p.A" in notes(java_vm.app, "p.A")
    assert "cannot see into its children" in notes(child.parent, "p.A")
    assert "not one of its parents" in notes(cl.ClassLoader(), "p.A")


@pytest.mark.parametrize("folder", ["BOOT-INF", "WEB-INF"])
def test_a_class_packed_for_a_launcher(tmp_path, folder):
    library = cl.write_jar(tmp_path / "lib.jar", plain("p.Lib")).read_bytes()
    files = {f"{folder}/classes/p/App.class": plain("p.App")["p.App"], f"{folder}/lib/lib.jar": library}
    jar = cl.write_jar(tmp_path / "app.jar", files)
    for name, entry in [("p.App", f"{jar}!/{folder}/classes"), ("p.Lib", f"{jar}!/{folder}/lib/lib.jar")]:
        assert f"The class is in {entry}," in notes(cl.URLClassLoader(jar), name)
        assert cl.URLClassLoader(entry).loadClass(name).source == entry


@pytest.mark.jdks(17, 25)
def test_modules_that_hide_a_class(jdk):
    vector = "jdk.incubator.vector.Vector"
    with cl.VM(plain("org.w3c.dom.Extra"), java_home=jdk.home) as vm:
        assert "--add-modules jdk.incubator.vector" in notes(vm.app, vector)
        assert "belongs to a module of the JDK" in notes(vm.app, "org.w3c.dom.Extra")
    with cl.VM(java_home=jdk.home, add_modules="jdk.incubator.vector") as vm:
        assert vm.app.loadClass(vector).module == "jdk.incubator.vector"


def test_help_follows_a_growing_class_path(tmp_path):
    loader = cl.URLClassLoader(plain("p.A"))
    assert "Did you mean" not in notes(loader, "p.b")
    loader.addURL(write_tree(tmp_path, plain("p.B")))
    assert "Did you mean p.B" in notes(loader, "p.b")


def test_help_runs_no_override_and_escapes_control_characters():
    asked = []

    class Counting(cl.ClassLoader):
        def findClass(self, name):
            asked.append(name)

    assert "red\\x1b[31m" in notes(Counting(name="red\x1b[31m"), "p/A")
    assert asked == ["p/A"]
