"""DEX files made by dx, which does not desugar: lambdas stay call sites; nests and records fail."""

import subprocess
import zipfile

from support import jdks
from support.dex import _cached, _class_files
from support.maven import fetch

DX = "com.jakewharton.android.repackaged:dalvik-dx:16.0.1"
NEWEST = (53).to_bytes(2, "big")
# For javac 17: today's library, and the last class files without nests.
WITHOUT_NESTS = ("-source", "10", "-target", "10")


def dx(sources, min_api=28, *, optimize=True):
    """The path of a jar with a classes.dex. `sources` is a jar, a folder, a class file's bytes, or a list."""
    classes = [data[:6] + min(data[6:8], NEWEST) + data[8:] for data in _class_files(sources)]
    options = ["--dex", "--no-strict", f"--min-sdk-version={min_api}"] + (
        [] if optimize else ["--no-optimize"]
    )

    def make(work, output):
        with zipfile.ZipFile(work / "in.jar", "w") as jar:
            for number, data in enumerate(classes):
                jar.writestr(f"{number}.class", data)
        java = [
            jdks.find(17).java,
            "-XX:TieredStopAtLevel=1",
            "-cp",
            *fetch([DX]),
            "com.android.dx.command.Main",
        ]
        subprocess.run([*java, *options, f"--output={output}", work / "in.jar"], check=True)

    return _cached((DX, options, classes), ".jar", make)
