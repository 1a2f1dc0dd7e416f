"""Runs scenarios on HotSpot, in one long-lived process of Referee.java."""

import hashlib
import json
import os
import select
import struct
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

from support.cache import CACHE, locked

SOURCE = Path(__file__).with_name("Referee.java")
JVM_OPTIONS = [
    "-XX:+IgnoreUnrecognizedVMOptions",  # For JDK 8, which lacks the next two.
    "--add-opens=java.base/java.lang.invoke=ALL-UNNAMED",
    "-XX:-CreateCoredumpOnCrash",
    "-XX:-StackTraceInThrowable",
    "-XX:+UseSerialGC",
    "-XX:TieredStopAtLevel=1",
    "-XX:-UsePerfData",
]


class JVMDied(Exception):
    """The JVM crashed, exited or hung in a scenario. The next scenario starts a new one."""


def _compiled(jdk):
    source = SOURCE.read_text()
    if jdk.feature > 8:
        source = source.replace("/* Java 9: id, */", "id,")
    directory = CACHE / "referee" / f"{jdk.feature}-{hashlib.sha256(source.encode()).hexdigest()[:16]}"
    with locked("referee"), tempfile.TemporaryDirectory() as work:
        if not (directory / "referee/Referee.class").exists():
            directory.mkdir(parents=True, exist_ok=True)
            Path(work, SOURCE.name).write_text(source)
            javac = [jdk.tool("javac"), "-XDignore.symbol.file", "-d", directory, SOURCE.name]
            subprocess.run(javac, cwd=work, check=True)
    return directory


def _requests(step):
    """The server's steps for one of the scenario's. It makes a loader empty, then fills it."""
    if step.kind != "loader":
        return [(step.kind, step.loader, step.name, *step.arguments)]
    classes, child_first, record = step.arguments
    requests = [("loader", step.loader, step.name, b"1" * child_first, b"1" * record)]
    if isinstance(classes, dict):
        return requests + [("class", step.loader, name, data) for name, data in classes.items()]
    return requests + [("path", step.loader, path) for path in classes]


def _encode(requests):
    parts = [struct.pack(">i", len(requests))]
    for request in requests:
        parts.append(struct.pack(">i", len(request)))
        for field in request:
            data = field.encode("utf-16-be", "surrogatepass") if isinstance(field, str) else field
            parts += [struct.pack(">i", len(data)), data]
    return b"".join(parts)


def _answer(step, value, errors, asked):
    if step.kind == "resource" and value is not None:
        value = value.encode("latin-1")
    elif step.kind == "resources" and value is not None:
        value = [data.encode("latin-1") for data in value]
    return step.answer(value, errors, asked)


class Referee:
    """Call it with a scenario to get HotSpot's answers.

    `options` go to `java`, and `classpath` is the app loader's. What the three built-in loaders have loaded
    carries over from one scenario to the next; nothing else does.
    """

    def __init__(self, jdk, *options, classpath=(), timeout=300):
        self.jdk = jdk
        self.timeout = timeout
        entries = [*map(os.path.abspath, classpath), str(_compiled(jdk))]
        self._command = [jdk.java, *JVM_OPTIONS, *options, "-cp", os.pathsep.join(entries), "referee.Referee"]
        self._process = None

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.close()

    def __call__(self, scenario):
        requests = [(step, request) for step in scenario.steps for request in _requests(step)]
        replies = self._exchange(_encode([request for _, request in requests]))
        answers = []
        for (step, _), reply in zip(requests, replies, strict=True):
            if step.kind != "loader":
                answers.append(_answer(step, *reply))
            elif reply[1]:
                raise ValueError(f"cannot make the loader {step.loader}: {reply[1]}")
        return answers

    def _start(self):
        # Answers have a pipe of their own, since the JVM and the classes under test may print anything.
        read_end, write_end = os.pipe()
        self._replies = os.fdopen(read_end, "rb")
        self._work = tempfile.TemporaryDirectory()
        self._log = Path(self._work.name, "output")
        with os.fdopen(write_end, "wb"), self._log.open("wb") as log:
            self._process = subprocess.Popen(
                [*self._command, f"/dev/fd/{write_end}"],
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                cwd=self._work.name,
                pass_fds=[write_end],
            )

    def _exchange(self, request):
        if not self._process:
            self._start()
        with suppress(BrokenPipeError):
            self._process.stdin.write(request)
            self._process.stdin.flush()
        in_time = select.select([self._replies], [], [], self.timeout)[0]
        reply = self._replies.readline() if in_time else b""
        if reply.endswith(b"\n"):
            return json.loads(reply)
        output = self._log.read_text(errors="replace")[-2000:]
        self.close()
        raise JVMDied(f"JDK {self.jdk.feature} {'died' if in_time else 'hung'}:\n{output}")

    def close(self):
        if process := self._process:
            self._process = None
            process.kill()
            process.communicate()
            self._replies.close()
            self._work.cleanup()
