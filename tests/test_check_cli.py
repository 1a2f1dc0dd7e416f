"""`classloader check`."""

import json
import os
import pty
import subprocess
import sys
from pathlib import Path

import pytest

import classloader as cl
from classloader.cli import main
from support.samples import extending, plain


@pytest.fixture
def check(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cl.write_jar("app.jar", plain("p.Fine") | extending("p.App", "q.Base"))
    cl.write_jar("base.jar", plain("q.Base"))
    cl.write_jar("app.war", {"WEB-INF/classes/p/App.class": extending("p.App", "q.Base")["p.App"]})
    Path("cut.jar").write_bytes(b"PK")
    return lambda line: (main(["check", *line.split()]), *capsys.readouterr())


@pytest.mark.parametrize(
    "line",
    [
        "app.jar base.jar",
        "app.jar:base.jar",
        "app.jar -cp base.jar",
        "app.war -cp base.jar",
        "-cp app.jar:base.jar",
        "-cp base.jar --child app.jar",
        "base.jar --child-first app.jar",
        "app.jar --entry p.Fine",
    ],
)
def test_sound_applications(check, line):
    status, out, err = check(line)
    assert (status, err) == (0, ""), out


@pytest.mark.parametrize(
    "line", ["app.jar", "app.war", "-cp app.jar --child base.jar", "app.jar -v --entry p.Fine,p.App"]
)
def test_failures(check, line):
    status, out, _ = check(line)
    assert status == 1
    assert "NoClassDefFoundError" in out


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("gone.jar", "gone.jar"),
        ("app.war -cp gone.jar", "gone.jar"),
        ("cut.jar", "cut.jar"),
        ("-cp app.jar:cut.jar", "cut.jar"),
        ("app.jar --entry p.Gone", "p.Gone"),
        ("app.jar --baseline gone.json", "gone.json"),
        ("app.jar --baseline cut.jar", "cut.jar"),
        ("app.jar --format xml", "xml"),
        ("app.jar --java-home nowhere", "nowhere"),
    ],
)
def test_unusable_input(check, line, cause):
    status, out, err = check(line)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err


def test_formats(check):
    status, out, _ = check("app.jar --format json")
    assert (status, [finding["class_name"] for finding in json.loads(out)["findings"]]) == (1, ["p.App"])
    status, out, _ = check("app.jar --format html")
    assert (status, out[:15].lower()) == (1, "<!doctype html>")


def test_a_baseline_accepts_only_what_it_holds(check):
    assert check("app.jar --save-baseline known.json")[0] == 1
    assert check("app.jar --baseline known.json")[0] == 0
    cl.write_jar("app.jar", extending("p.App", "q.Base") | extending("p.New", "r.Gone"))
    assert check("app.jar --baseline known.json")[0] == 1


def test_a_terminal_shows_progress(check):
    ours, theirs = pty.openpty()
    with open(ours, "rb", buffering=0) as terminal, open(theirs, "wb") as stderr:
        done = subprocess.run(
            [sys.executable, "-m", "classloader", "check", "app.jar", "--format=json"],
            env={**os.environ, "PYTHONPATH": str(Path(cl.__file__).parents[1]), "TERM": "xterm"},
            stdout=subprocess.PIPE,
            stderr=stderr,
            check=False,
        )
        assert (done.returncode, len(json.loads(done.stdout)["findings"])) == (1, 1)
        assert b"\x1b[" in terminal.read(4096)
