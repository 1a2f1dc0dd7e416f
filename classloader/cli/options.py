"""Reads options in the manner of `java`. argparse takes longer to import than a small jar takes to link."""

import os
lazy from collections.abc import Iterator, Sequence
lazy from difflib import get_close_matches

lazy from .argfile import read_arguments

OK, FAILED, UNUSABLE = 0, 1, 2  # exit statuses


class UsageError(Exception):
    """The command line makes no sense."""


class Option:
    """`names` are its spellings, the main one first. `value` names its value in the help, if it takes one."""

    def __init__(self, names: str, value: str | None, help: str) -> None:
        self.names = tuple(names.split())
        self.value = value
        self.help = help


COMMON = [
    Option("-cp -classpath --class-path --classpath", "CP", "the app loader's class path, as for java"),
    Option("--child", "CP", "add a parent-first loader below the last"),
    Option("--child-first", "CP", "add a child-first loader below the last"),
    Option("--parent-first", "PACKAGES", "packages that child-first loaders leave to their parents"),
    Option("--java-home", "DIR", "the JDK (default: JAVA_HOME, else the java on PATH)"),
    Option("--add-modules", "MODULES", "resolve these modules of the JDK too"),
    Option("--add-exports", "M/P=TARGET", "export a package of the JDK, as for java"),
    Option("--add-opens", "M/P=TARGET", "open a package of the JDK, as for java"),
    Option("--enable-preview", None, "accept classes that use the JDK's preview features"),
    Option("--boot-append", "CP", "append to the boot loader's path, as -Xbootclasspath/a: does"),
    Option("--android-jar --boot-classpath", "CP", "android.jar or framework jars, for APKs and DEX files"),
    Option("--ext-dirs", "DIRS", "JDK 8's extension directories"),
    Option("--format", "text|json", "the form of the output (default: text); check has html too"),
    Option("--help -h", None, "show this help"),
    Option("--version", None, "show the version"),
]
# For the commands that run Java code.
RUNNING = [
    Option("-D", "NAME=VALUE", "set a system property"),
    Option("-Xmx", "SIZE", "the most heap, such as 64m (default: 1g)"),
    Option("-Xss", "SIZE", "each thread's stack (default: 2m)"),
    Option("--allow-read", "PATH", "let Java code read this file or directory"),
    Option("--timeout", "SECONDS", "stop Java code that runs for longer"),
]
# Options of java whose value follows without a space.
_JOINED = {
    "-Xbootclasspath/a:": "--boot-append",
    "-Djava.ext.dirs=": "--ext-dirs",
    **{name: name for name in ("-D", "-Xmx", "-Xss")},
}


def describe(options: Sequence[Option]) -> list[str]:
    return [f"  {_spelling(option)}".ljust(28) + option.help for option in options]


def _spelling(option: Option) -> str:
    name = option.names[0]
    return f"{name}{'' if name in _JOINED else ' '}{option.value or ''}"


class Arguments:
    """A command line, read a part at a time, since the command decides which options there are."""

    def __init__(self, words: Sequence[str]) -> None:
        self._reads_files = True
        self._words = self._with_argument_files(words)
        self.given: list[tuple[str, str]] = []  # each option's main name and its value, in order
        self.names: list[str] = []

    def read(self, options: Sequence[Option], *, until_name: bool = False) -> str | None:
        """Reads to the end; or, with `until_name`, to the first word that is no option, and returns it."""
        known = {name: option for option in options for name in option.names}
        for word in self._words:
            if word == "--":
                self.names += self._words
            elif word.startswith("-"):
                self.given.append(self._option(word, known))
            elif until_name:
                return word
            else:
                self.names.append(word)
        return None

    def read_until_program(self, options: Sequence[Option]) -> None:
        """Reads to the first word that is no option. That and the rest become `names`, as they are."""
        program = self.read(options, until_name=True)
        self._reads_files = False
        if program is not None:
            self.names += [program, *self._words]

    def _with_argument_files(self, words: Sequence[str]) -> Iterator[str]:
        for word in words:
            if not self._reads_files or word == "@" or not word.startswith("@"):
                yield word
            elif word.startswith("@@"):
                yield word[1:]
            else:
                yield from read_arguments(word[1:])

    def _option(self, word: str, known: dict[str, Option]) -> tuple[str, str]:
        for prefix, name in _JOINED.items():
            if word.startswith(prefix) and name in known:
                return name, word.removeprefix(prefix)
        name, equals, joined = word.partition("=")
        if name not in known:
            hint = "".join(f"; did you mean {near}?" for near in get_close_matches(name, known, 1, 0.75))
            raise UsageError(f"unknown option {name}{hint}")
        option = known[name]
        if option.value is None and equals:
            raise UsageError(f"{name} takes no value")
        value = joined if equals or option.value is None else next(self._words, None)
        if value is None or (not equals and value in known):
            raise UsageError(f"{name} needs a value: {option.value}")
        return option.names[0], value

    def values(self, name: str) -> list[str]:
        return [value for option, value in self.given if option == name]

    def value(self, name: str) -> str | None:
        """The last value given, which is the one that java takes."""
        return next(reversed(self.values(name)), None)

    def has(self, name: str) -> bool:
        return bool(self.values(name))

    def refuse_unquoted_wildcard(self) -> None:
        """The shell makes `-cp lib/*` one jar and a list of names, whose jars would be out of order."""
        first = self.value("-cp") or ""
        jars = [name for name in [first, *self.names] if name.endswith(".jar") and os.path.isfile(name)]
        if first in jars and [*map(os.path.dirname, jars)].count(os.path.dirname(first)) > 2:
            wildcard = os.path.join(os.path.dirname(first), "*")
            raise UsageError(f"-cp takes one word, so quote a wildcard: -cp '{wildcard}'")

    def only_name(self, what: str) -> str:
        if len(self.names) != 1:
            raise UsageError(f"expected one {what}, but got {' '.join(self.names) or 'none'}")
        return self.names[0]
