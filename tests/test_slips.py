"""What a new user gets wrong first is never taken in silence, and the answer says what to do."""

import warnings

import pytest

import classloader as cl
from classloader import android
from classloader.cli import main
from support.samples import plain, write_tree

pytestmark = pytest.mark.usefixtures("java_vm")


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("CLASSPATH", raising=False)
    (tmp_path / "lib").mkdir()
    for name in "ABC":
        cl.write_jar(f"lib/{name}.jar", plain(f"p.{name}"))
    cl.write_jar("app.apk", {"classes.dex": b""})
    write_tree(tmp_path / "out", plain("p.Main"))


@pytest.mark.parametrize(
    ("line", "status", "advice"),
    [
        ("check lib", 2, "lib/* on the class path"),
        ("check -cp lib", 2, "lib/* on the class path"),
        ("check -cp out:lib", 0, "lib/* on the class path"),
        ("load -cp lib", 2, "lib/* on the class path"),
        ("which p.A -cp lib", 1, "lib/* on the class path"),
        ("check -cp lib/A.jar lib/B.jar lib/C.jar", 2, "-cp 'lib/*'"),
        ("which p.A -cp lib/A.jar lib/B.jar lib/C.jar", 2, "-cp 'lib/*'"),
        ("check -cp lib/A.jar lib/B.jar", 0, "OK"),
        ("check p.Main -cp out", 2, "--entry p.Main"),
        ("check out/p", 1, "at the root of the packages"),
        ("check out --baseline gone.json", 2, "error: gone.json: No such file"),
        ("check out --java-home lib/A.jar", 2, "is a file"),
        ("run lib/A.jar", 1, "put -jar before it"),
        ("help check", 0, "--save-baseline"),
    ],
)
def test_on_the_command_line(capsys, line, status, advice):
    assert main(line.split()) == status
    assert advice in "".join(capsys.readouterr())


class Snake(cl.ClassLoader):
    def find_class(self, name):
        raise AssertionError


@pytest.mark.parametrize(
    ("slip", "error", "advice"),
    [
        (lambda vm: cl.check("lib"), ValueError, "no class to check in .*lib/"),
        (lambda vm: cl.check(vm), TypeError, r"vm\.app"),
        (lambda vm: cl.forName("p.A", vm.app), TypeError, "loader="),
        (lambda vm: cl.write_jar("a.jar", [plain("p.A")]), TypeError, "mapping of class name"),
        (lambda vm: cl.write_jar("a.jar", {}, ["Main-Class"]), TypeError, "a manifest is"),
        (lambda vm: cl.compile({"A": "class A {}"}), TypeError, "Java text"),
        (lambda vm: cl.VM(timeout="3"), ValueError, "number of seconds"),
        (lambda vm: cl.Reloader("out").watch(print), ValueError, "number of seconds"),
        (lambda vm: cl.check("https://example.org/a.jar"), FileNotFoundError, "no URL is fetched"),
        (lambda vm: Snake().loadClass("p.A"), cl.ClassNotFoundException, "override findClass"),
        (lambda vm: cl.URLClassLoader("app.apk").loadClass("p.A"), cl.ClassNotFoundException, "holds DEX"),
        (lambda vm: android.DexClassLoader("app.apk", vm.boot), TypeError, "fourth argument"),
        (lambda vm: android.InMemoryDexClassLoader("app.apk", vm.boot), TypeError, "takes bytes"),
    ],
)
def test_in_python(java_vm, slip, error, advice):
    with pytest.raises(error, match=advice):
        slip(java_vm)


def test_a_warning_names_the_users_line():
    with warnings.catch_warnings(record=True, action="always") as caught:
        cl.check("out:lib")
        cl.Reloader("out/p/Main.class")
    assert [warning.filename for warning in caught] == [__file__] * 2
    assert str(caught[1].message).count("class path entry") == 1


def test_a_warning_cannot_command_the_terminal():
    jar = cl.write_jar("a.jar", {}, {"Class-Path": "\x1b[2J.jar"})
    with pytest.warns(cl.ClassPathWarning) as caught:
        cl.URLClassLoader([jar, "\x1b[2J"]).load_all()
    assert [r"\x1b[2J" in str(warning.message) for warning in caught] == [True, True]
