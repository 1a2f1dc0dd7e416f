"""Finds the JDKs that the tests compare with, without help from the code under test.

`python -m support.jdks [FEATURE...]` prints the feature versions that are absent.
"""

import os
import re
import shutil
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from support.cache import CACHE

FEATURES = (8, 17, 21, 25)


@dataclass(frozen=True)
class JDK:
    feature: int
    home: Path

    def tool(self, name):
        return str(self.home / "bin" / name)

    @property
    def java(self):
        return self.tool("java")

    @property
    def class_version(self):
        """The newest major class-file version that this JDK accepts."""
        return self.feature + 44


def _launchers():
    for variable in [*(f"JAVA_HOME_{feature}" for feature in FEATURES), "JAVA_HOME"]:
        if home := os.environ.get(variable):
            yield Path(home, "bin/javac")
    yield from sorted(Path("/usr/lib/jvm").glob("*/bin/javac"))
    yield from sorted(Path("/Library/Java/JavaVirtualMachines").glob("*/Contents/Home/bin/javac"))
    yield from sorted(CACHE.glob("jdks/*/bin/javac"))
    if on_path := shutil.which("javac"):
        yield Path(on_path)


def _feature(home):
    if (home / "jre/lib/rt.jar").exists():  # Some builds of JDK 8 have no release file.
        return 8
    release = home / "release"
    version = release.exists() and re.search(r'^JAVA_VERSION="(\d+)', release.read_text(), re.MULTILINE)
    return int(version[1]) if version else None


@cache
def find(feature):
    """The JDK of that feature version, or None."""
    homes = (javac.resolve().parents[1] for javac in _launchers() if javac.exists())
    return next((JDK(feature, home) for home in homes if _feature(home) == feature), None)


if __name__ == "__main__":
    print(*(feature for feature in map(int, sys.argv[1:] or FEATURES) if not find(feature)))
