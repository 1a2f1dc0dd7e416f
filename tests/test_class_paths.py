"""The forms that a class path takes in Python."""

import os
import subprocess
import warnings

import pytest

import classloader as cl
from support.builder import PUBLIC, STATIC, ClassBuilder, classes
from support.samples import plain, write_tree

pytestmark = [pytest.mark.usefixtures("java_vm"), pytest.mark.filterwarnings("error")]


@pytest.fixture
def lib(tmp_path):
    for name in ("b.jar", "a.jar", "c.JAR", "d.zip"):
        cl.write_jar(tmp_path / name, plain("p.Same", f"p.{name[0].upper()}"))
    return tmp_path


def test_every_form_names_the_same_entries(lib, monkeypatch):
    monkeypatch.chdir(lib)
    monkeypatch.setenv("HOME", str(lib))
    expected = [str(lib / name) for name in ("a.jar", "b.jar", "c.JAR")]
    for classpath in (
        "*",
        "~/*",
        lib / "*",
        "a.jar:b.jar:./c.JAR",
        ["a.jar:b.jar", [lib / "c.JAR"]],
        (path for path in expected),
        [(lib / "a.jar").as_uri(), f"../{lib.name}/b.jar", "c.JAR"],
    ):
        assert cl.URLClassLoader(classpath).classpath == expected


def test_an_empty_element_is_the_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(write_tree(tmp_path, plain("p.A")))
    loader = cl.URLClassLoader(f"{tmp_path / 'p'}:")
    monkeypatch.chdir("/")
    assert loader.loadClass("p.A").source == str(tmp_path)


@pytest.mark.parametrize(
    "name", ["with space.jar", "a:b.jar", "é✓.jar", "100%.jar", os.fsdecode(b"\xff.jar")]
)
def test_odd_file_names(tmp_path, name):
    jar = cl.write_jar(tmp_path / name, plain("p.A"))
    assert cl.URLClassLoader(str(jar)).loadClass("p.A").source == str(jar)


def test_dots_after_a_link_follow_the_link(tmp_path):
    (tmp_path / "real/inner").mkdir(parents=True)
    (tmp_path / "link").symlink_to(tmp_path / "real/inner")
    jar = cl.write_jar(tmp_path / "real/a.jar", plain("p.A"))
    assert cl.URLClassLoader(tmp_path / "link/../a.jar").classpath == [str(jar)]


def test_a_linked_jar_finds_its_class_path_where_java_does(tmp_path, find_jdk):
    (tmp_path / "real").mkdir()
    main = ClassBuilder("Main").method("main", "([Ljava/lang/String;)V", PUBLIC | STATIC, "return")
    cl.write_jar(tmp_path / "real/main.jar", classes(main))
    link = tmp_path / "link.jar"
    link.symlink_to(cl.write_jar(tmp_path / "real/app.jar", {}, {"Class-Path": "main.jar"}))
    subprocess.run([find_jdk(17).java, "-cp", link, "Main"], check=True)
    assert cl.VM(link).app.loadClass("Main").source == str(tmp_path / "real/main.jar")


@pytest.mark.parametrize(
    ("entry", "reason"),
    [("gone.jar", "No such file"), ("gone/*", "No such file"), ("*.jar", "only wildcard"), ("*", "no jar")],
)
def test_a_missing_entry_is_reported_at_once_and_once(tmp_path, entry, reason):
    with pytest.warns(cl.ClassPathWarning, match=reason) as caught:
        loader = cl.URLClassLoader([tmp_path / entry, tmp_path / entry, plain("p.A")])
    assert [(str(tmp_path / entry) in str(w.message), w.filename) for w in caught] == [(True, __file__)]
    assert loader.loadClass("p.A").loader is loader


def test_a_corrupt_jar_is_named_and_skipped(tmp_path):
    jar = cl.write_jar(tmp_path / "cut.jar", plain("p.A"))
    jar.write_bytes(jar.read_bytes()[:-30])
    with pytest.warns(cl.ClassPathWarning, match=r"cut\.jar: \w") as caught:
        loader = cl.URLClassLoader([jar, plain("p.A", "p.B")])
        assert loader.loadClass("p.A").source != str(jar)
        loader.loadClass("p.B")
    assert len(caught) == 1


def test_a_warning_made_an_error_leaves_the_loader_usable(tmp_path):
    (tmp_path / "bad.jar").write_text("<html>404</html>")
    loader = cl.URLClassLoader([tmp_path / "bad.jar", plain("p.A")])
    with pytest.raises(cl.ClassPathWarning):
        loader.loadClass("p.A")
    with warnings.catch_warnings(action="ignore"):
        assert loader.loadClass("p.A").loader is loader


def test_a_path_into_an_archive(tmp_path):
    inner = cl.write_jar(tmp_path / "inner.jar", plain("p.A")).read_bytes()
    outer = cl.write_jar(
        tmp_path / "app.jar", {"lib/inner.jar": inner, "classes/p/B.class": plain("p.B")["p.B"]}
    )
    loader = cl.URLClassLoader([f"{outer}!/lib/inner.jar", f"{outer}!/classes"])
    assert list(loader.load_all().classes) == ["p.A", "p.B"]


def test_a_mapping_holds_classes_and_resources():
    a, b, c, d = plain("p.A", "p.B", "p.C", "p.d").values()
    files = {"p.A": a, "p/B.class": bytearray(b), "p/C": memoryview(c), "p.d": d, "p.Bad": b"junk"}
    loader = cl.URLClassLoader({**files, "log4j.xml": b"<a/>", "p/x.bin": b"\0", "LICENSE": "é"})
    result = loader.load_all()
    assert (list(result.classes), list(result.errors)) == (["p.A", "p.B", "p.C", "p.d"], ["p.Bad"])
    found = [loader.findResource(name).read() for name in ("log4j.xml", "p/x.bin", "LICENSE")]
    assert found == [b"<a/>", b"\0", "é".encode()]


def test_a_corrupt_nested_class_in_lower_case_is_no_resource():
    with pytest.raises(cl.ClassFormatError):
        cl.URLClassLoader({"a.dgm$1": b"junk"}).loadClass("a.dgm$1")


@pytest.mark.parametrize("classpath", [7, b"a.jar", [object()], {"p.A": 7}, {7: b""}, {"p.A": None}])
def test_what_is_no_class_path_is_refused(classpath):
    with pytest.raises(TypeError, match=r"class path|must be"):
        cl.URLClassLoader(classpath)
