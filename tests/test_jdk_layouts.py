"""Class libraries in their several layouts: JDK 8 and its JRE, jlink images, and broken homes."""

import re
import struct
import subprocess
from pathlib import Path

import pytest

import classloader as cl
from support import twin
from support.builder import ClassBuilder
from support.jdks import JDK
from support.referee import Referee
from support.scenario import Scenario, verdicts
from support.zips import class_item, manifest, write_zip

A, B, C = (ClassBuilder(name) for name in ["p/A", "p/B", "p/C"])
LIBRARY = [
    "java.lang.Object",
    "java.sql.Date",
    "javax.crypto.Cipher",
    "sun.security.ssl.SSLSocketImpl",
    "sun.nio.cs.ext.Big5",
    "sun.security.ec.SunEC",
    "com.sun.nio.zipfs.ZipPath",
    "com.sun.tools.javac.Main",
]


def loading(names):
    scenario = Scenario()
    for name in names:
        scenario.load("boot", name).load("platform", name).load("app", name)
    return scenario


def test_the_release_is_read_from_the_class_library(jdk):
    with cl.VM([], java_home=jdk.home) as vm:
        assert vm.java_version == jdk.feature


@pytest.mark.jdks(8)
def test_boot_and_extension_jars(ours, referee):
    scenario = loading(LIBRARY)
    assert {answer.value for answer in referee(scenario)} == {"boot", "platform", None}
    assert verdicts(ours(scenario)) == verdicts(referee(scenario))


@pytest.mark.jdks(8)
def test_a_jre_is_a_home_too(jdk):
    with cl.VM([], java_home=jdk.home / "jre") as vm:
        assert str(vm.app.loadClass("java.lang.Object").source).endswith("jre/lib/rt.jar")
        assert vm.app.loadClass("sun.security.ec.SunEC").loader is vm.platform


@pytest.mark.jdks(8)
def test_ext_dirs_replace_the_jdks_own(jdk, ours, tmp_path):
    write_zip(tmp_path / "one/any.suffix", class_item(A))
    (tmp_path / "two/folder/p").mkdir(parents=True)
    (tmp_path / "two/folder/p/B.class").write_bytes(bytes(B))
    directories = [str(tmp_path / name) for name in ["one", "absent", "two"]]
    scenario = loading(["p.A", "p.B", "sun.security.ec.SunEC"])
    with Referee(jdk, "-Djava.ext.dirs=" + ":".join(directories)) as referee:
        assert verdicts(ours(scenario, ext_dirs=directories)) == verdicts(referee(scenario))


def test_boot_append_ignores_manifests(jdk, ours, tmp_path):
    write_zip(tmp_path / "named.jar", class_item(B))
    text = "Class-Path: named.jar\nMulti-Release: true\nSealed: true\n"
    hidden = class_item(ClassBuilder("java/util/Extra"))
    jar = write_zip(
        tmp_path / "a.jar", manifest(text), class_item(A), class_item(C, "META-INF/versions/9/"), hidden
    )
    other = write_zip(tmp_path / "b.jar", class_item(ClassBuilder("p/D")))
    scenario = loading(["p.A", "p.B", "p.C", "p.D", "java.util.Extra"])
    with Referee(jdk, f"-Xbootclasspath/a:{jar}:{other}") as referee:
        assert verdicts(ours(scenario, boot_append=[jar, other])) == verdicts(referee(scenario))


def jlink(jdk, output, *options):
    command = [jdk.tool("jlink"), "-J-XX:TieredStopAtLevel=1", "--output", output]
    command.append("--add-modules=java.sql,jdk.unsupported")  # The referee needs the second.
    subprocess.run([*command, *options], check=True, capture_output=True)
    return output


@pytest.mark.jdks(17, 21, 25)
def test_files_of_the_image(ours, referee):
    names = [name.replace(".", "/") + ".class" for name in LIBRARY]
    # Whatever a name hashes to, some file is there.
    names += [f"java/lang/Absent{number}.class" for number in range(200)]
    scenario = Scenario()
    for name in [*names, "java.base/java/lang/Object.class", "java/lang/object.class"]:
        scenario.resource("app", name)
    assert ours(scenario) == referee(scenario)


def test_the_home_is_found_through_a_link_to_java(jdk, tmp_path, monkeypatch):
    (tmp_path / "java").symlink_to(jdk.java)
    monkeypatch.delenv("JAVA_HOME", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    settings = subprocess.run(
        ["java", "-XshowSettings:properties", "-version"], capture_output=True, text=True
    )
    home = re.search(r"java\.home = (.*)", settings.stderr)[1]
    with cl.VM([]) as vm:
        assert vm.java_version == jdk.feature
        assert Path(home).resolve() in [Path(vm.java_home, folder).resolve() for folder in ["", "jre"]]


@pytest.mark.jdks(17, 21)
def test_a_compressed_image_holds_the_same_classes(jdk, tmp_path):
    image = jlink(jdk, tmp_path / "image", "--compress=2")
    assert (image / "lib/modules").stat().st_size < 25_000_000
    with cl.VM([], java_home=image) as small, cl.VM([], java_home=jdk.home) as full:
        for name in ["java.lang.String", "java.sql.Date", "org.w3c.dom.Node", "java.util.logging.Logger"]:
            small.app.loadClass(name).link()
            file = name.replace(".", "/") + ".class"
            assert small.app.getResource(file).read() == full.app.getResource(file).read()
        with pytest.raises(cl.ClassNotFoundException):
            small.app.loadClass("java.awt.Point")
    linked = JDK(jdk.feature, image)
    scenario = (
        loading(LIBRARY).resource("app", "java/lang/String.class").resource("app", "java/sql/Date.class")
    )
    with Referee(linked) as referee:
        assert verdicts(twin.run(scenario, linked)) == verdicts(referee(scenario))


@pytest.mark.jdks(17)
def test_an_image_with_shared_strings_is_refused_clearly(jdk, tmp_path):
    image = jlink(jdk, tmp_path / "image", "--compress=1:filter=**/java/lang/Object.class")
    with pytest.raises(cl.JDKNotFoundError, match="string sharing"):
        cl.VM([], java_home=image)


@pytest.mark.jdks(17)
@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        (lambda start: b"", "it is empty"),
        (lambda start: b"not an image" * 10, "not a module image"),
        (lambda start: start[:4] + struct.pack("=I", 0x20000) + start[8:], r"version 2\.0"),
        (lambda start: start[:100_000], "cut short"),
        (lambda start: start, "cut short"),
    ],
    ids=["empty", "junk", "newer", "half an index", "index only"],
)
def test_a_broken_image_is_named_with_the_reason(jdk, tmp_path, damage, reason):
    with (jdk.home / "lib/modules").open("rb") as image:
        start = image.read(2_000_000)
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/modules").write_bytes(damage(start))
    with pytest.raises(cl.JDKNotFoundError, match=f"lib/modules: .*{reason}"):
        cl.VM([], java_home=tmp_path)
