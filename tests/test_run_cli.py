"""`classloader run` against `java`, and `load --initialize`."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

import classloader as cl
from classloader.cli import main
from support.running import compiled
from support.samples import extending, plain, unverifiable, write_tree

pytestmark = pytest.mark.jdks(17, 21, 25)

APP = """package p;
import java.nio.file.*;
import java.util.*;
public class App {
    static int depth;
    static void dive() { depth++; dive(); }
    public static void main(String[] args) throws Exception {
        switch (args[0]) {
            case "echo" ->
                System.out.println(List.of(args) + System.getProperty("a") + System.getProperty("b"));
            case "exit" -> {
                Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook")));
                System.exit(259);
            }
            case "throw" -> {
                Thread main = Thread.currentThread();
                new Thread(() -> {
                    try { Thread.sleep(50); } catch (InterruptedException e) { }
                    System.out.println("after " + main.getName());
                }).start();
                throw new NoSuchMethodError("mine");
            }
            case "open" -> {
                String.class.getDeclaredField("value").setAccessible(true);
                System.out.println("before");
                System.out.println(Class.forName("q.Library").getName());
            }
            case "read" -> System.out.print(Files.readString(Path.of(args[1])));
            case "heap" -> System.out.println(new byte[64 << 20].length);
            case "stack" -> { try { dive(); } catch (StackOverflowError e) { System.out.println(depth); } }
            case "context" -> System.out.println(
                Thread.currentThread().getContextClassLoader() == App.class.getClassLoader());
            default -> { while (true) try { depth++; } catch (Throwable t) { } }
        }
    }
}
class Broken {
    static int zero, value = 1 / zero;
    public static void main(String[] args) { }
}
class Loud { static { System.out.println("loud"); } }
class Leaving { static { System.exit(3); } }
"""
INSTANCE = """public class Hello {
    String greeting = "hello";
    void main() { System.out.println(greeting); }
}"""


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    classes = compiled(APP, INSTANCE)
    files = {str(file.relative_to(classes)): file.read_bytes() for file in classes.rglob("*.class")}
    manifest = {"Main-Class": "p.App", "Class-Path": "library.jar", "Add-Opens": "java.base/java.lang"}
    cl.write_jar(tmp_path / "app.jar", files, manifest)
    cl.write_jar(tmp_path / "library.jar", plain("q.Library"), {})
    write_tree(tmp_path / "bad", {**unverifiable("q.Bad"), **extending("q.Orphan", "q.Gone"), "q.Cut": b""})
    (tmp_path / "words").write_text("-cp app.jar p.App echo one")
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("CLASSPATH", raising=False)
    monkeypatch.setenv("PYTHONPATH", str(Path(cl.__file__).parents[1]))


@pytest.fixture
def command(jdk, capsys):
    return lambda line: (main(["--java-home", str(jdk.home), *line.split()]), *capsys.readouterr())


def finished(*words):
    done = subprocess.run(words, capture_output=True, text=True, check=False, timeout=60)
    return done.returncode, done.stdout, done.stderr


@pytest.mark.parametrize(
    "line",
    [
        "-Da=1 -Da=x=y -Db -cp app.jar p/App echo -cp --help @words @@ -Dc -- é",
        "@words two @words",
        "-cp app.jar p.App exit",
        "-cp app.jar p.App throw",
        "-cp gone -jar app.jar open",
        "-jar library.jar",
        "-Xmx32m -jar app.jar heap",
    ],
)
def test_a_program_ends_as_under_java(jdk, command, line):
    assert command(f"run {line}") == finished(jdk.java, *line.split())


@pytest.mark.parametrize(
    ("name", "lines"), [("p.Gone", 2), ("q.Orphan", 2), ("q.Cut", 1), ("q.Bad", 1), ("q.Library", 2)]
)
def test_a_main_class_that_cannot_start(jdk, command, name, lines):
    status, out, err = command(f"run -cp bad:app.jar {name}")
    expected = finished(jdk.java, "-cp", "bad:app.jar", name)
    assert (status, out, err.splitlines()[:lines]) == (*expected[:2], expected[2].splitlines()[:lines])


def test_a_failing_initializer_and_an_instance_main(jdk, command):
    assert command("run -cp app.jar p.Broken") == finished(jdk.java, "-cp", "app.jar", "p.Broken")
    assert command("run -cp app.jar Hello")[:2] == finished(jdk.java, "-cp", "app.jar", "Hello")[:2]


def test_the_process_ends_with_the_status(jdk):
    words = ["-m", "classloader", "run", "--java-home", jdk.home, "-jar", "app.jar", "exit"]
    assert finished(sys.executable, *words) == (3, "hook\n", "")


def test_verbose_class(jdk, command):
    def outline(out):
        lines = [line.rpartition("] ")[2] for line in out.splitlines()]
        return [line for line in lines if line.startswith(("p.", "q.")) or " source: " not in line]

    line = "-verbose:class -jar app.jar open"
    out = command(f"run {line}")[1]
    assert outline(out) == outline(finished(jdk.java, *line.split())[1])
    assert "[info][class,load] java.lang.Thread source: jrt:/java.base\n" in out


def test_limits(command):
    status, _, err = command("run --timeout 0.5 -jar app.jar spin")
    assert (status, err.partition(":")[0]) == (1, "LimitError")
    shallow, deep = (int(command(f"run -Xss{size} -jar app.jar stack")[1]) for size in ("256k", "4m"))
    assert deep > 8 * shallow
    assert command("run -jar app.jar read words")[:2] == (1, "")
    assert command("run --allow-read words -jar app.jar read words") == (0, Path("words").read_text(), "")


def test_a_child_runs_the_program(command):
    assert command("run --child app.jar p.App context") == (0, "true\n", "")


@pytest.mark.jdks(17)
@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("run", "expected a main class"),
        ("run -jar gone.jar", "gone.jar: No such file"),
        ("run -jar words", "words"),
        ("run -D a=b p.App", "-DNAME=VALUE"),
        ("run -Xmxlots p.App", "'lots'"),
        ("run --timeout soon p.App", "--timeout"),
        ("run --timeout 0 p.App", "positive"),
        ("which -Xmx1g p.App", "unknown option"),
    ],
)
def test_wrong_usage(command, line, words):
    status, out, err = command(line)
    assert (status, out) == (2, "")
    assert words in err


@pytest.mark.jdks(8)
def test_jdk_8_cannot_run_code(command):
    write_tree(Path("old"), cl.compile("class Old { public static void main(String[] a) {} }", release=8))
    status, _, err = command("run -cp old Old")
    assert status != 0
    assert "JDK 17" in err


def test_load_initializes(command):
    status, out, err = command("load --initialize -cp app.jar p.App p.Broken p.Loud")
    assert (status, err) == (1, "loud\n")
    assert "Caused by: java.lang.ArithmeticException: / by zero\n  FAILED p.Broken" in out
    assert "2 classes initialized, 1 failed" in out
    report = json.loads(command("load --initialize --format json -cp app.jar")[1])
    errors = {error["name"]: error["error"] for error in report["errors"]}
    assert errors == {"p.Broken": "ExceptionInInitializerError", "p.Leaving": "SystemExitError"}
