"""The jars that Reloader and EncryptedClassLoader hold in memory behave as they do on disk."""

import pytest

import classloader as cl
from support.copies import KEY, decrypting, refusals, refusals_on_hotspot, reloading
from support.samples import plain, write_tree
from support.scenario import Scenario

READER = """package p;
public class Reader {
    public static String read() throws Exception {
        byte[] bytes = Reader.class.getResourceAsStream("note.txt").readAllBytes();
        return new String(bytes) + " " + Reader.class.getPackage().getImplementationVersion();
    }
}"""


@pytest.mark.parametrize("copying", [reloading, decrypting])
@pytest.mark.parametrize("manifest", [{"Sealed": True}, {"p/": {"Sealed": True}}, {"q/": {"Sealed": True}}])
@pytest.mark.parametrize("names", [["p.A", "p.B"], ["p.B", "p.A"]])
def test_sealing(jdk, referee, tmp_path, copying, manifest, names):
    sealed = cl.write_jar(tmp_path / "a.jar", plain("p.A"), manifest)
    other = cl.write_jar(tmp_path / "b.jar", plain("p.B"))
    expected = refusals_on_hotspot(referee, [sealed, other], names)
    assert any(expected) == ("q/" not in manifest)
    with cl.VM(java_home=jdk.home) as vm:
        loader = copying(sealed, other, vm.app)
        assert cl.check(loader).ok == (not any(expected))
        assert list(refusals(loader, names)) == expected


@pytest.mark.jdks(25)
@pytest.mark.parametrize("copying", [reloading, decrypting])
def test_java_code_reads_the_copy_and_its_manifest(jdk, referee, tmp_path, copying):
    files = cl.compile(READER, java_home=jdk.home) | {"p/note.txt": "first"}
    jar = cl.write_jar(tmp_path / "a.jar", files, {"Implementation-Version": "1.2"})
    [expected] = referee(
        Scenario().loader("test", [jar]).run("test", "p.Reader", "read", "()Ljava/lang/String;")
    )
    with cl.VM(java_home=jdk.home) as vm:
        loader = copying(jar, None, vm.app)
        jar.write_bytes(b"overwritten")
        assert loader.loadClass("p.Reader").static.read() == expected.value


def test_a_reloader_copies_what_is_inside_an_archive(java_vm, tmp_path):
    inner = cl.write_jar(tmp_path / "inner.jar", plain("p.Lib")).read_bytes()
    war = cl.write_jar(tmp_path / "a.war", {"lib/a.jar": inner, "classes/p/A.class": plain("p.A")["p.A"]})
    sources = [f"{war}!/classes", f"{war}!/lib/a.jar"]
    reloader = cl.Reloader(sources)
    war.unlink()
    assert [reloader.loadClass(name).source for name in ("p.A", "p.Lib")] == sources


def test_an_encrypted_jar_that_the_jvm_would_skip(java_vm, tmp_path):
    jar = cl.write_jar(tmp_path / "a.jar", plain("p.A"), "Class-Path: b.jar\nnonsense\n")
    with pytest.raises(OSError, match=r"the jar in .*a\.enc is faulty: invalid header field"):
        cl.EncryptedClassLoader(cl.encrypt(jar, tmp_path / "a.enc", KEY), KEY)


@pytest.mark.jdks(25)
def test_an_encrypted_directory_with_a_malformed_manifest(jdk, referee, tmp_path):
    folder = write_tree(tmp_path / "classes", cl.compile(READER, java_home=jdk.home))
    (folder / "p/note.txt").write_text("first")
    (folder / "META-INF").mkdir()
    (folder / "META-INF/MANIFEST.MF").write_text("Sealed: true\n", encoding="utf-8-sig")
    [expected] = referee(
        Scenario().loader("test", [folder]).run("test", "p.Reader", "read", "()Ljava/lang/String;")
    )
    with cl.VM(java_home=jdk.home):
        loader = cl.EncryptedClassLoader(cl.encrypt(folder, tmp_path / "a.enc", KEY), KEY)
        assert loader.loadClass("p.Reader").static.read() == expected.value
