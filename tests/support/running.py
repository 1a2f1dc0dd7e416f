"""Java programs, run on HotSpot and on `classloader`."""

import contextlib
import functools
import hashlib
import io
import itertools
import os
import re
import subprocess
import tempfile
from pathlib import Path

import classloader as cl
from support import jdks
from support.cache import CACHE

OLDEST = 17


def main_class(source):
    package = re.search(r"^\s*package ([\w.]+);", source, re.MULTILINE)
    return (f"{package[1]}." if package else "") + re.search(
        r"public (?:final )?(?:class|interface) (\w+)", source
    )[1]


def _cached(kind, key, make):
    """A directory that `make` fills the first time that this key is seen."""
    home = CACHE / kind / hashlib.sha256(repr(key).encode()).hexdigest()[:24]
    if not home.exists():
        home.parent.mkdir(parents=True, exist_ok=True)
        work = Path(tempfile.mkdtemp(dir=home.parent))
        make(work)
        with contextlib.suppress(OSError):  # Another test process was first.
            work.rename(home)
    return home / "result"


@functools.cache
def compiled(*sources, classpath=(), release=OLDEST, options=()):
    """A directory of classes. Each source has one public class."""
    jdk = jdks.find(release) or jdks.find(25)

    def make(work):
        files = [work / f"{main_class(source).rpartition('.')[2]}.java" for source in sources]
        for file, source in zip(files, sources, strict=True):
            file.write_text(source, encoding="utf-8")
        flags = ["-J-XX:TieredStopAtLevel=1", "-g", "-proc:none", "-nowarn", "-encoding", "UTF-8", *options]
        flags += [] if jdk.feature == release else ["--release", str(release)]
        flags += ["-d", work / "result", "-cp", os.pathsep.join(map(str, classpath))]
        done = subprocess.run(
            [jdk.tool("javac"), *flags, *files], capture_output=True, text=True, check=False
        )
        assert done.returncode == 0, done.stderr

    return _cached("programs", (sources, list(map(str, classpath)), release, options), make)


def on_hotspot(jdk, classpath, main, arguments=(), options=()):
    """What the program prints. It must exit with 0."""
    command = [
        jdk.java,
        "-XX:TieredStopAtLevel=1",
        "-Dfile.encoding=UTF-8",
        "-Dstdout.encoding=UTF-8",
        *options,
    ]
    command += ["-cp", os.pathsep.join(map(str, classpath)), main, *arguments]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def on_ours(jdk, classpath, main, arguments=(), **options):
    """What the program prints. `options` are the VM's."""
    with (
        cl.VM(list(classpath), java_home=jdk.home, **options) as vm,
        contextlib.redirect_stdout(io.StringIO()) as out,
    ):
        vm.app.loadClass(main)._run_main(list(arguments))
    return out.getvalue()


def assert_same_output(jdk, source, *, classpath=(), release=OLDEST, arguments=(), **options):
    """Runs the source's public class on both sides, and returns the lines that it prints."""
    path = [compiled(source, classpath=tuple(classpath), release=release), *classpath]
    expected = on_hotspot(jdk, path, main_class(source), arguments).splitlines()
    assert expected, "the program prints nothing"
    actual = on_ours(jdk, path, main_class(source), arguments, **options).splitlines()
    differing = [pair for pair in itertools.zip_longest(expected, actual) if pair[0] != pair[1]]
    assert not differing, f"HotSpot, then ours: {differing[:10]}"
    return expected
