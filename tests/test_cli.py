"""The command line."""

import contextlib
import json
import os
import pty
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import classloader as cl
from classloader.cli import main
from classloader.cli.argfile import read_arguments
from support.samples import extending, plain, unverifiable, with_code, write_tree


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    (tmp_path / "lib").mkdir()
    cl.write_jar(tmp_path / "lib/a.jar", {**plain("p.A", "p.Same"), "conf.xml": "a"})
    cl.write_jar(tmp_path / "lib/b.jar", {**extending("p.B", "p.A"), **plain("p.Same"), "conf.xml": "b"})
    cl.write_jar(
        tmp_path / "bad.jar", {**unverifiable("q.Bad"), **extending("q.Orphan", "q.Gone"), "q.Cut": b""}
    )
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("CLASSPATH", raising=False)
    monkeypatch.setenv("PYTHONPATH", str(Path(cl.__file__).parents[1]))


@pytest.fixture
def run(capsys):
    return lambda line, *more: (main([*line.split(), *more]), *capsys.readouterr())


def process(line, **options):
    return subprocess.Popen([sys.executable, "-m", "classloader", *line.split()], **options)


def test_load_all(run):
    status, out, err = run("load --link -cp lib/*")
    assert (status, err) == (0, "")
    assert out.startswith("3 classes loaded and linked, 0 failed")


def test_failures_are_listed(run):
    status, out, _ = run("load --link -cp lib/*:bad.jar")
    assert status == 1
    for text in (
        "VerifyError",
        "FAILED q.Bad",
        "NoClassDefFoundError: q/Gone",
        "bad.jar!/q/Cut.class",
        "3 failed",
    ):
        assert text in out


def test_load_as_json(run):
    status, out, _ = run("load --class-path=bad.jar --format json --threads 1")
    report = json.loads(out)
    assert (status, report["loaded"], report["failed"]) == (1, 1, 2)
    assert {e["name"]: e["error"] for e in report["errors"]} == {
        "q.Cut": "ClassFormatError",
        "q.Orphan": "NoClassDefFoundError",
    }


def test_named_classes_get_help(run):
    status, out, _ = run("-cp lib/* load p.B p/A")
    assert status == 1
    assert "Did you mean p.A?" in out
    assert "1 class loaded, 1 failed" in out


def test_load_covers_every_loader(run):
    assert run("load -cp lib/a.jar --child lib/b.jar")[1].startswith("4 classes loaded")


def test_the_default_class_path_is_javas(run, tmp_path, monkeypatch):
    write_tree(tmp_path, plain("Here"))
    assert run("load Here")[0] == 0
    monkeypatch.setenv("CLASSPATH", "lib/a.jar")
    assert (run("load Here")[0], run("load p.A")[0]) == (1, 0)


@pytest.mark.parametrize(
    ("options", "winner", "loser"),
    [
        ("-cp lib/*", "a", "b"),
        ("-cp lib/a.jar --child lib/b.jar", "a", "b"),
        ("-cp lib/a.jar --child-first lib/b.jar", "b", "a"),
        ("--child lib/b.jar --child-first lib/a.jar", "a", "b"),
    ],
)
@pytest.mark.parametrize("name", ["p.Same", "conf.xml"])
def test_which(run, options, winner, loser, name):
    status, out, _ = run(f"which {name} {options} --format json")
    answer = json.loads(out)
    assert (status, Path(answer["source"]).stem) == (0, winner)
    assert [Path(copy["source"]).stem for copy in answer["shadowed"]] == [loser]


def test_which_in_words(run):
    assert "a.jar\n" in run("which p.Same -cp lib/a.jar --child-first lib/b.jar --parent-first p,q")[1]
    assert run("which p.A -Xbootclasspath/a:lib/a.jar")[1].startswith("p.A comes from boot")
    status, out, _ = run("which p.same -cp lib/*")
    assert (status, "is not found" in out, "Did you mean p.Same" in out) == (1, True, True)


def test_jdk_options(run, find_jdk):
    line = f"load jdk.incubator.vector.Vector --java-home {find_jdk(17).home}"
    assert (run(line)[0], run(f"{line} --add-modules jdk.incubator.vector")[0]) == (1, 0)


def test_show(run, tmp_path):
    write_tree(tmp_path, with_code("p.Code", "bipush 42\nireturn", "()I"))
    for line in ("show p.Code", "show p/Code.class"):
        status, out, _ = run(line)
        assert (status, "bipush" in out, "probe" in out) == (0, True, True)
    assert json.loads(run("show java.lang.Runnable --format json")[1])["name"] == "java.lang.Runnable"
    assert run("show q.Orphan -cp bad.jar")[0] == 0
    for name, complaint in [("q.Cut", "bad.jar"), ("q.bad", "Did you mean q.Bad")]:
        status, _, err = run(f"show {name} -cp bad.jar")
        assert (status, complaint in err) == (1, True)


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("", "usage:"),
        ("lode", "unknown command"),
        ("load --lnk", "did you mean --link?"),
        ("load --link=yes", "takes no value"),
        ("load -cp", "needs a value"),
        ("load -cp --link", "needs a value"),
        ("load --format xml", "text|json"),
        ("load --threads 0", "--threads"),
        ("load -cp lib/a.jar lib/b.jar", "quote a wildcard"),
        ("load -cp lib/*:gone.jar", "gone.jar: No such file"),
        ("load -cp lib/* --child gone/*", "gone/*: No such file"),
        ("load -cp lib", "no class to load"),
        ("load --java-home lib", "no JDK found"),
        ("load --add-modules no.such java.sql.Date", "no.such"),
        ("load @gone", "argument file gone"),
        ("load @bad.jar", "NUL"),
        ("which", "expected one"),
        ("show Gone.class", "Gone.class"),
        ("show bad.jar", "is an archive"),
    ],
)
def test_wrong_usage_and_unreadable_input(run, line, complaint):
    status, out, err = run(line)
    assert (status, out) == (2, "")
    assert complaint in err


def test_a_corrupt_jar_is_an_error_only_if_the_user_named_it(run):
    Path("cut.jar").write_bytes(Path("bad.jar").read_bytes()[:100])
    cl.write_jar("app.jar", plain("p.App"), {"Class-Path": "cut.jar"})
    for classpath, expected in [("cut.jar:lib/*", 2), ("app.jar", 0)]:
        status, out, err = run(f"load -cp {classpath}")
        assert (status, err.count("cut.jar"), "0 failed" in out) == (expected, 1, True)


def test_help_and_version(run):
    assert "--link" in run("load --help")[1]
    assert "which" in run("-h")[1]
    assert run("--version")[:2] == (0, f"classloader {cl.__version__}\n")


def test_users_text_cannot_command_the_terminal(run):
    name = "p.\x1b[2J\x9b\u202e"
    cl.write_jar("odd\x1b.jar", extending(name, "p.\x07Gone"))
    for line in ("load", f"load {name}", f"which {name}", f"show {name}", f"load --{name}"):
        _, out, err = run(line, "-cp", "odd\x1b.jar")
        assert "[2J" in out + err
        assert (out + err).replace("\n", "").isprintable()


def test_an_argument_file_is_read_as_java_reads_it(find_jdk, run):
    echo = """class Echo { public static void main(String[] words) {
        for (String word : words) System.out.print(word + (char) 0); }}"""
    cl.write_jar("echo.jar", cl.compile(echo, release=17))
    Path("args").write_bytes(
        b"-cp echo.jar Echo # a comment\r\n"
        b' plain\\back "two words" \'it"s\' mi"x e"d "" "a\\tb\\\\c\\"d\\q"\n'
        b'"contin\\\r\n     ued" "#kept" "unclosed quote\nnext\f@nested last'
    )
    printed = subprocess.check_output([find_jdk(17).java, "@args"], text=True)
    assert read_arguments("args")[3:] == printed.split("\0")[:-1]
    Path("options").write_text("\ufeff-cp\r\n'lib/*'\r\n")
    assert run("load @options p.B")[0] == 0


def test_a_process_ends_with_its_status_and_all_its_output():
    with process("load --link -cp bad.jar", stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        out, err = child.communicate()
    assert (child.returncode, b"3 failed" in out, err) == (1, True, b"")


def test_a_closed_pipe_is_quiet():
    read, write = os.pipe()
    os.close(read)
    with process("show java.lang.String", stdout=write, stderr=subprocess.PIPE) as child:
        os.close(write)
        assert (child.stderr.read(), child.wait()) == (b"", 141)


def test_ctrl_c_is_quiet():
    os.mkfifo("waiting")
    restore = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    with process("load @waiting", stderr=subprocess.PIPE, preexec_fn=restore) as child:
        # Closing ends the child's read, which a signal that comes just before it does not.
        with open("waiting", "wb"):
            child.send_signal(signal.SIGINT)
        assert (child.stderr.read(), child.wait()) == (b"", 130)


def test_a_terminal_gets_a_progress_bar(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    ours, theirs = pty.openpty()
    drawn = b""
    with process("load --link -cp lib/*", stdout=subprocess.PIPE, stderr=theirs) as child:
        os.close(theirs)
        with open(ours, "rb", buffering=0) as terminal, contextlib.suppress(OSError):
            while chunk := terminal.read(4096):
                drawn += chunk
        assert child.stdout.read().startswith(b"3 classes")
    assert b"/3" in drawn
