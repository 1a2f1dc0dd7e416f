"""cl.compile and cl.write_jar."""

import subprocess
import zipfile

import pytest

import classloader as cl
from support.samples import plain

AWKWARD = '''\ufeff// public class Comment {
package shop; import java.util.*;
@SuppressWarnings({"public class InString {", "all"})
public final class Größe { char brace = '{'; List<Part> parts; public static class Inner {} }
class Part {}
/* } */ public @interface Tag {}
public record Pair(int record) { static String s = """
    } public class InBlock { \\""" """; }
package other.place;
import shop.*;
public enum Kind { ONE; Pair pair; }
'''


def test_file_names_come_from_the_text(find_jdk):
    compiled = cl.compile([AWKWARD, "class Lone {}"], java_home=find_jdk(17).home)
    names = {"Größe", "Größe$Inner", "Part", "Tag", "Pair"}
    assert set(compiled) == {"Lone", "other.place.Kind", *(f"shop.{name}" for name in names)}
    with cl.VM(compiled, java_home=find_jdk(17).home) as vm:
        assert set(vm.app.load_all(link=True).classes) == set(compiled)


@pytest.mark.jdks(8, 25)
def test_class_path_release_and_the_current_vms_jdk(jdk, tmp_path):
    jar = cl.write_jar(tmp_path / 'a "quoted" \\ name.jar', plain("p.A"))
    with cl.VM(java_home=jdk.home):
        default = cl.compile("class C { p.A a; p.B b; }", classpath=[jar, plain("p.B")])
        old = cl.compile("class C {}", release=8)
    assert (list(default), default["C"][7], old["C"][7]) == (["C"], jdk.class_version, 52)


def test_errors_have_the_users_line_numbers():
    with pytest.raises(cl.CompileError) as caught:
        cl.compile("public class A {}\n\npublic class B { int x = ''; }")
    assert str(caught.value).startswith("B.java:3: error: ")
    assert "int x = '';" in str(caught.value)


def test_nothing_and_nonsense():
    assert cl.compile([]) == {}
    with pytest.raises(TypeError, match="Java text"):
        cl.compile([b"class A {}"])


def test_a_runtime_without_javac_says_so(tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/modules").touch()
    with pytest.raises(cl.JDKNotFoundError, match="without javac"):
        cl.compile("class A {}", java_home=tmp_path)


def test_java_reads_our_manifest(tmp_path, find_jdk):
    title = "é✓ long " * 30
    source = """package p; public class Main { public static void main(String[] a) throws Exception {
        Package p = Main.class.getPackage();
        System.out.write((p.isSealed() + p.getImplementationTitle()).getBytes("UTF-8"));
        System.out.flush(); }}"""
    manifest = {"Main-Class": "p.Main", "p/": {"Sealed": True, "Implementation-Title": title}}
    jar = cl.write_jar(tmp_path / "a.jar", cl.compile(source, release=17), manifest)
    assert subprocess.check_output([find_jdk(17).java, "-jar", jar]).decode() == f"true{title}"
    with zipfile.ZipFile(jar) as archive:
        assert archive.namelist() == ["META-INF/MANIFEST.MF", "p/Main.class"]
        assert max(map(len, archive.read("META-INF/MANIFEST.MF").splitlines())) <= 72


def test_manifest_text_gets_its_last_line_break(tmp_path):
    with zipfile.ZipFile(cl.write_jar(tmp_path / "a.jar", {}, "Multi-Release: true")) as archive:
        assert archive.read("META-INF/MANIFEST.MF") == b"Multi-Release: true\r\n"


def test_jars_are_reproducible(tmp_path):
    one = cl.write_jar(tmp_path / "1.jar", plain("p.A", "p.B"))
    other = cl.write_jar(str(tmp_path / "2.jar"), plain("p.B", "p.A"))
    assert one.read_bytes() == other.read_bytes()
    with zipfile.ZipFile(one) as archive:
        assert {entry.date_time[0] for entry in archive.infolist()} == {1980}


def test_a_failed_write_leaves_what_was_there(tmp_path):
    jar = cl.write_jar(tmp_path / "a.jar", plain("p.A"))
    before = jar.read_bytes()
    with pytest.raises(ValueError, match="manifest"):
        cl.write_jar(jar, {}, {"Main-Class": "A\nClass-Path: other.jar"})
    with pytest.raises(UnicodeError):
        cl.write_jar(jar, {"a.txt": "fine", "z\ud800.txt": "no such name in a jar"})
    with pytest.raises(FileNotFoundError, match=r"gone/a\.jar"):
        cl.write_jar(tmp_path / "gone/a.jar", {})
    assert (list(tmp_path.iterdir()), jar.read_bytes()) == ([jar], before)
