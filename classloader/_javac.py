"""Compiles Java text with the JDK's javac. This is the only place that starts a JVM."""

import os
import re
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from ._classpath import expand
from ._errors import CompileError
from ._jar import write_jar
from ._jdk import find_home, find_tool
from ._text import printable
from ._vm import entered_vm, strings
lazy from ._classpath import ClassPath, StrPath

_TOKEN = re.compile(
    r'''(?P<skip> //[^\r\n]* | /\*.*?(?:\*/|\Z) | """(?:\\.|[^\\])*?(?:"""|\Z)
                | "(?:\\.|[^"\\\n])*"? | '(?:\\.|[^'\\\n])*'? )
        | [\w$]+ | [{}();]''',
    re.DOTALL | re.VERBOSE,
)
_TYPE_KEYWORDS = ("class", "interface", "enum", "record")


def compile(
    sources: str | Iterable[str],
    *,
    classpath: ClassPath = None,
    release: int | str | None = None,
    java_home: StrPath | None = None,
    options: str | Iterable[str] = (),
) -> dict[str, bytes]:
    """Compiles Java text, and returns each class's binary name with its bytes. Raises CompileError.

    A text may hold several public classes, and several packages. `options` go to javac as they are.
    The JDK is the one at `java_home`, else that of the innermost `with` block's VM, else the default one.
    """
    texts = strings(sources)
    if isinstance(sources, Mapping) or not all(isinstance(text, str) for text in texts):
        raise TypeError("sources must be Java text: one str, or a list of them. It reads no file")
    units = [unit for text in texts for unit in _units(text.removeprefix("\ufeff"))]
    if not units:
        return {}
    vm = entered_vm()
    home = find_home(vm.java_home if vm and java_home is None else java_home)
    with tempfile.TemporaryDirectory(prefix="classloader-") as scratch:
        root = Path(scratch)
        output = root / "classes"
        output.mkdir()
        arguments = ["-d", str(output), "-encoding", "UTF-8", "-g", "-proc:none", "-implicit:none"]
        arguments += ["-cp", os.pathsep.join([str(output), *_on_disk(classpath, root)])]
        arguments += [*_release_options(home, release), *strings(options)]
        for number, (file, text) in enumerate(units):
            path = root / str(number) / file
            path.parent.mkdir()
            path.write_bytes(text.encode())
            arguments.append(str(path))
        _run(find_tool(home, "javac"), arguments, root)
        return {
            ".".join(path.relative_to(output).with_suffix("").parts): path.read_bytes()
            for path in sorted(output.rglob("*.class"))
        }


def _on_disk(classpath: ClassPath, root: Path) -> Iterator[str]:
    for number, entry in enumerate(expand(classpath)):
        yield entry if isinstance(entry, str) else str(write_jar(root / f"{number}.jar", entry))


def _release_options(home: str, release: int | str | None) -> list[str]:
    if release is None:
        return []
    if Path(home, "lib", "modules").exists():
        return ["--release", str(release)]
    return ["-source", str(release), "-target", str(release)]  # JDK 8 has no --release.


def _run(javac: str, arguments: list[str], root: Path) -> None:
    # A long class path does not fit in one argument of a command line.
    quoted = (
        argument.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") for argument in arguments
    )
    (root / "arguments").write_bytes(os.fsencode("\n".join(f'"{argument}"' for argument in quoted)))
    done = subprocess.run(
        [javac, "-J-XX:TieredStopAtLevel=1", f"@{root / 'arguments'}"],
        env={**os.environ, "LC_ALL": "C.UTF-8"},  # Class names become file names.
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        check=False,
    )
    if done.returncode:
        report = re.sub(rf"{re.escape(str(root))}/\d+/", "", done.stdout.decode(errors="replace"))
        lines = [printable(line.replace("\t", " ")) for line in report.rstrip().split("\n")]
        raise CompileError("\n".join(lines) or f"{javac} ended with status {done.returncode}")


class _Declaration(NamedTuple):
    """Something at the top level of a text, with the comments before it."""

    start: int
    end: int
    words: list[str]  # those outside any bracket

    @property
    def type_name(self) -> str | None:
        if self.is_header:
            return None
        pairs = zip(self.words, self.words[1:], strict=False)
        return next((name for keyword, name in pairs if keyword in _TYPE_KEYWORDS), None)

    @property
    def is_header(self) -> bool:
        return "package" in self.words or "import" in self.words


def _declarations(text: str) -> Iterator[_Declaration]:
    start, depth = 0, 0
    words: list[str] = []
    for match in _TOKEN.finditer(text):
        token = match[0]
        if token in ("{", "("):
            depth += 1
        elif token in ("}", ")"):
            depth -= 1
        elif depth == 0 and not match["skip"]:
            words.append(token)
        if depth == 0 and token in ("}", ";"):
            yield _Declaration(start, match.end(), words)
            start, words = match.end(), []
    yield _Declaration(start, len(text), words)


def _units(text: str) -> Iterator[tuple[str, str]]:
    """The files that javac wants for `text`: one for each public type of each package."""
    packages: list[list[_Declaration]] = [[]]
    for declaration in _declarations(text):
        if "package" in declaration.words and any(d.type_name or "package" in d.words for d in packages[-1]):
            packages.append([])
        packages[-1].append(declaration)
    for package in packages:
        public = [d for d in package if d.type_name and "public" in d.words]
        apart = {d.start for d in public[1:]}
        headers = [d for d in package if d.is_header]
        yield _file_name(public + package), _keep(text, [d for d in package if d.start not in apart])
        for declaration in public[1:]:
            above = [header for header in headers if header.start < declaration.start]
            yield _file_name([declaration]), _keep(text, [*above, declaration])


def _file_name(declarations: list[_Declaration]) -> str:
    for declaration in declarations:
        if declaration.type_name:
            return f"{declaration.type_name}.java"
        if "module" in declaration.words and not declaration.is_header:
            return "module-info.java"
    return "package-info.java" if any("package" in d.words for d in declarations) else "Main.java"


def _keep(text: str, declarations: list[_Declaration]) -> str:
    """These parts of `text`, each on the line where the user wrote it."""
    parts, position = [], 0
    for start, end, _ in declarations:
        parts += ["\n" * text.count("\n", position, start), text[start:end]]
        position = end
    return "".join(parts)
