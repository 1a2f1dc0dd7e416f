"""DEX files made by D8 and by smali, kept in the cache. A test skips when a tool is absent."""

import hashlib
import shutil
import subprocess
import tarfile
import tempfile
import zipfile
from pathlib import Path

import pytest

from support import jdks
from support.cache import CACHE, locked
from support.maven import fetch

R8 = "com.android.tools:r8:8.5.35"


def tool(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


def _cached(key, suffix, make):
    digest = hashlib.sha256(repr(key).encode()).hexdigest()[:20]
    path = CACHE / "dex" / (digest + suffix)
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with locked(f"dex/{digest}"), tempfile.TemporaryDirectory(dir=path.parent) as work:
            if not path.exists():
                make(Path(work), Path(work, path.name))
                Path(work, path.name).rename(path)
    return path


def _class_files(source):
    if isinstance(source, dict):
        return list(source.values())
    if isinstance(source, bytes):
        return [source]
    if isinstance(source, list | tuple):
        return [data for part in source for data in _class_files(part)]
    path = Path(source)
    if path.is_dir() or path.suffix == ".class":
        return [file.read_bytes() for file in (sorted(path.rglob("*.class")) if path.is_dir() else [path])]
    with zipfile.ZipFile(path) as jar:
        names = [name for name in jar.namelist() if name.endswith(".class")]
        return [jar.read(name) for name in names if not name.startswith(("META-INF/", "module-info"))]


def d8(sources, min_api=26, *, release=False, desugar=True, classpath=()):
    """The path of a jar of classes*.dex. `sources` is a jar, a folder, a class file or its bytes, a dict
    whose values are such bytes, or a list of any of these. D8 reads class files up to Java 17's."""
    classes = _class_files(sources)
    options = ["--min-api", str(min_api), "--release" if release else "--debug"]
    options += [] if desugar else ["--no-desugaring"]
    options += [word for path in classpath for word in ("--classpath", str(path))]

    def make(work, output):
        jdk = jdks.find(17) or pytest.skip("D8 needs JDK 17")
        with zipfile.ZipFile(work / "in.jar", "w") as jar:
            for number, data in enumerate(classes):
                jar.writestr(f"{number}.class", data)
        java = [jdk.java, "-XX:TieredStopAtLevel=1", "-cp", *fetch([R8]), "com.android.tools.r8.D8"]
        subprocess.run([*java, *options, "--lib", jdk.home, "--output", output, work / "in.jar"], check=True)

    return _cached((R8, options, classes), ".jar", make)


def smali(*texts, api=28):
    """The path of a .dex file with one class for each text."""

    def make(work, output):
        for number, text in enumerate(texts):
            (work / f"{number}.smali").write_text(text)
        command = [tool("smali"), "assemble", "--api", str(api), "--output", output, work]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        assert output.exists(), done.stdout + done.stderr

    return _cached((texts, api), ".dex", make)


def large_app():
    """An APK of 16 DEX files and 9,575 classes, from a pinned npm package."""
    package, version = "appium-uiautomator2-server", "10.6.6"

    def make(work, output):
        subprocess.run(
            [tool("npm"), "pack", f"{package}@{version}"], cwd=work, check=True, capture_output=True
        )
        with tarfile.open(work / f"{package}-{version}.tgz") as tar:
            output.write_bytes(tar.extractfile(f"package/apks/{package}-v{version}.apk").read())

    return _cached((package, version), ".apk", make)
