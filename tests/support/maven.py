"""Pinned jars from Maven Central, through `mvn`.

`python -m support.maven SET...` fetches the sets listed in tests/corpus/SET.txt into .cache/SET.
"""

import subprocess
import sys
import tempfile
from pathlib import Path
from xml.sax.saxutils import escape

from support.cache import CACHE, ROOT, locked

POM = """<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>local</groupId><artifactId>fetch</artifactId><version>1</version>
  <build><plugins><plugin>
    <artifactId>maven-dependency-plugin</artifactId><version>3.11.0</version>
    <configuration><artifactItems>{}</artifactItems></configuration>
  </plugin></plugins></build>
</project>"""


def _fields(coordinate, directory):
    group, artifact, version, *rest = coordinate.split(":")
    packaging, *classifier = rest or ["jar"]
    return {
        "groupId": group,
        "artifactId": artifact,
        "version": version,
        "type": packaging,
        "classifier": "".join(classifier),
        "outputDirectory": str(directory or CACHE / "jars" / group),
        "destFileName": "-".join([artifact, version, *classifier]) + f".{packaging}",
    }


def _path(fields):
    return Path(fields["outputDirectory"], fields["destFileName"])


def _download(items):
    elements = ("".join(f"<{key}>{escape(value)}</{key}>" for key, value in item.items()) for item in items)
    with tempfile.TemporaryDirectory() as work:
        Path(work, "pom.xml").write_text(POM.format("".join(f"<item>{xml}</item>" for xml in elements)))
        subprocess.run(["mvn", "--batch-mode", "--quiet", "dependency:copy"], cwd=work, check=True)


def fetch(coordinates, directory=None):
    """The file of each `group:artifact:version[:packaging[:classifier]]`, in order, without dependencies.

    Whatever the cache lacks is fetched by one run of `mvn`.
    """
    items = [_fields(coordinate, directory) for coordinate in coordinates]
    with locked("maven"):
        if missing := [item for item in items if not _path(item).exists()]:
            _download(missing)
    return [_path(item) for item in items]


def corpus(name="corpus"):
    """The jars of a pinned set, in the order to which `.cache/NAME/*` expands."""
    lines = (ROOT / "tests/corpus" / f"{name}.txt").read_text().splitlines()
    jars = fetch([line for line in lines if line and not line.startswith("#")], CACHE / name)
    for stale in set((CACHE / name).glob("*.jar")) - set(jars):
        stale.unlink()
    return sorted(jars)


if __name__ == "__main__":
    for name in sys.argv[1:]:
        print(f"{len(corpus(name))} jars in .cache/{name}")
