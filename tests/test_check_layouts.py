"""How `check` turns its target into loaders."""

import shutil
import subprocess
import warnings
import zipfile

import pytest

import classloader as cl
from classloader.checking.layouts import subject_of
from support.samples import extending, plain, write_tree

PUBLISHED = {"META-INF/maven/g/a/pom.properties": "version=1"}


@pytest.fixture
def lay(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "lib").mkdir()
    subjects = []
    yield lambda *args, **options: subjects.append(subject_of(*args, **options)) or subjects[-1]
    for subject in subjects:
        subject.loader.vm.close()


def jar_bytes(files):
    return cl.write_jar("inner.tmp", files).read_bytes()


def under(folder, classes):
    return {f"{folder}/{name.replace('.', '/')}.class": data for name, data in classes.items()}


def owned(subject, *names):
    return [name for name in names if subject.loader.loadClass(name).source in subject.own_sources]


def missing(report):
    return {(f.class_name, f.severity) for f in report.findings if f.error == "NoClassDefFoundError"}


def test_directories_and_mappings_are_the_applications_own(lay, tmp_path):
    write_tree(tmp_path / "real", plain("p.Dir"))
    (tmp_path / "classes").symlink_to("real")
    cl.write_jar("lib/a.jar", plain("p.Lib"))
    subject = lay(["classes/", plain("p.Memory"), "lib/a.jar"])
    assert (subject.layout, subject.every_class) == ("class path", True)
    assert owned(subject, "p.Dir", "p.Memory", "p.Lib") == ["p.Dir", "p.Memory"]


@pytest.mark.parametrize(
    ("files", "manifest", "spelling", "own"),
    [
        ({}, None, "lib/a.jar:lib/b.jar", ["p.A"]),
        ({}, None, "lib/*", []),
        (PUBLISHED, None, "lib/a.jar:lib/b.jar", []),
        ({}, {"Bundle-SymbolicName": "a"}, "lib/a.jar:lib/b.jar", []),
        (PUBLISHED, {"Main-Class": "p.A"}, "lib/a.jar:lib/b.jar", ["p.A"]),
    ],
)
def test_whether_the_first_jar_is_the_application(lay, tmp_path, files, manifest, spelling, own):
    (tmp_path / "lib/a.jar").symlink_to(cl.write_jar(tmp_path / "a.jar", plain("p.A") | files, manifest))
    cl.write_jar("lib/b.jar", plain("p.B"))
    assert owned(lay(spelling), "p.A", "p.B") == own
    with cl.VM(spelling) as vm:
        assert owned(lay(vm.app), "p.A", "p.B") == own


def test_a_lone_jar_follows_its_manifest(lay):
    main = "p." + "Long" * 30
    cl.write_jar("lib/a.jar", plain("p.Lib"))
    cl.write_jar("app.jar", plain(main), {"Main-Class": main, "Class-Path": "lib/a.jar gone.jar"})
    with pytest.warns(cl.ClassPathWarning, match="gone.jar") as caught:
        cl.check("app.jar")
    assert len(caught) == 1
    with warnings.catch_warnings(action="ignore", category=cl.ClassPathWarning):
        subject = lay("app.jar")
    assert (subject.own_classes, subject.every_class) == ([main], False)
    assert owned(subject, main, "p.Lib") == [main]


@pytest.mark.jdks(17, 25)
@pytest.mark.parametrize("header", ["Add-Exports", "Add-Opens", "Unrelated"])
def test_a_manifest_exports_packages_as_on_hotspot(tmp_path, jdk, header):
    text = "public class Main { public static void main(String[] a) { sun.nio.cs.UTF_8.class.getName(); } }"
    classes = cl.compile([text, "package sun.nio.cs; public class UTF_8 {}"], release=8)
    manifest = {"Main-Class": "Main", header: "nonsense no.such/p java.base/sun.nio.cs"}
    jar = cl.write_jar(tmp_path / "app.jar", {"Main": classes["Main"]}, manifest)
    ran = subprocess.run([f"{jdk.home}/bin/java", "-jar", jar], capture_output=True, text=True, check=False)
    with warnings.catch_warnings(action="ignore", category=cl.ClassPathWarning):
        errors = [finding.error for finding in cl.check(jar, java_home=jdk.home).findings]
    assert errors == (["IllegalAccessError"] if "IllegalAccessError" in ran.stderr else [])
    assert bool(ran.returncode) == bool(errors)


@pytest.mark.jdks(8)
def test_jdk_8_ignores_add_exports(lay, jdk):
    cl.write_jar("app.jar", plain("p.A"), {"Add-Exports": "java.base/sun.nio.cs"})
    assert lay("app.jar", java_home=jdk.home).loader.vm.java_version == 8


@pytest.mark.parametrize("unpacked", [False, True])
def test_a_spring_boot_jars_own_classes(lay, tmp_path, unpacked):
    files = under("BOOT-INF/classes", plain("p.App")) | plain("boot.Launcher")
    files |= {f"BOOT-INF/lib/{name}.jar": jar_bytes(plain("p.Lib")) for name in "ab"}
    path = cl.write_jar("app.jar", files, {"Main-Class": "boot.Launcher", "Start-Class": "p.App"})
    if unpacked:
        shutil.unpack_archive(path, path := tmp_path / "app", "zip")
    subject = lay(path)
    assert (subject.layout, subject.own_classes, subject.every_class) == ("Spring Boot jar", ["p.App"], False)
    assert owned(subject, "p.App", "p.Lib", "boot.Launcher") == ["p.App"]
    assert subject.loader.loadClass("p.Lib").source.endswith("BOOT-INF/lib/a.jar")
    assert cl.check(path).findings == []


@pytest.mark.jdks(17)
@pytest.mark.parametrize("unpacked", [False, True])
def test_spring_boots_own_launcher_agrees(lay, tmp_path, fetch, jdk, unpacked):
    launcher = "org.springframework.boot.loader.launch.JarLauncher"
    with zipfile.ZipFile(*fetch(["org.springframework.boot:spring-boot-loader:3.3.5"])) as jar:
        files = {name: jar.read(name) for name in jar.namelist() if not name.endswith(("/", ".MF"))}
    new = cl.compile(
        [
            "class App { public static void main(String[] a) { Lib.f(); } }",
            "class Lib { static void f() {} }",
        ],
        release=8,
    )
    files |= under("BOOT-INF/classes", {"App": new.pop("App")}) | {"BOOT-INF/classes/": b""}
    # Build tools write the index in entry order. Only an unpacked archive can tell them apart.
    order = "ba" if unpacked else "ab"
    files["BOOT-INF/classpath.idx"] = "".join(f'- "BOOT-INF/lib/{name}.jar"\n' for name in order)
    for fails in (False, True):
        for name, classes in zip(order, (plain("Lib"), new) if fails else (new, plain("Lib")), strict=True):
            files[f"BOOT-INF/lib/{name}.jar"] = jar_bytes(classes)
        path = cl.write_jar("app.jar", files, {"Main-Class": launcher, "Start-Class": "App"})
        if unpacked:
            shutil.unpack_archive(path, path := tmp_path / "app", "zip")
        command = [f"{jdk.home}/bin/java", *(["-cp", path, launcher] if unpacked else ["-jar", path])]
        ran = subprocess.run(command, capture_output=True, text=True, check=False)
        assert (ran.returncode, "NoSuchMethodError" in ran.stderr) == (fails, fails), ran.stderr
        errors = [f.error for f in cl.check(path, java_home=jdk.home).findings if f.severity == "error"]
        assert errors == ["NoSuchMethodError"] * fails


def write_war(manifest=None):
    files = under("WEB-INF/classes", plain("p.App"))
    files["WEB-INF/lib/a.jar"] = jar_bytes(
        plain("p.Lib", "jakarta.servlet.Servlet", "javax.servlet.jstl.Tag")
    )
    files["WEB-INF/lib-provided/server.jar"] = jar_bytes(plain("p.Server"))
    cl.write_jar("lib/container.jar", plain("p.Lib", "jakarta.servlet.Servlet"))
    return cl.write_jar("app.war", files, manifest)


@pytest.mark.parametrize("unpacked", [False, True])
def test_a_war_is_child_first_but_for_the_containers_api(lay, tmp_path, unpacked):
    path = write_war()
    if unpacked:
        shutil.unpack_archive(path, path := tmp_path / "app", "zip")
    subject = lay([path, "lib/*"])
    webapp = subject.loader
    assert owned(subject, "p.App", "p.Lib") == ["p.App"]
    assert webapp.loadClass("p.Lib").loader is webapp.loadClass("javax.servlet.jstl.Tag").loader is webapp
    assert webapp.loadClass("jakarta.servlet.Servlet").loader is webapp.parent
    with pytest.warns(cl.ClassPathWarning, match="without its container"):
        lay(path)


def test_lib_provided_serves_only_outside_a_container(lay):
    war = write_war({"Start-Class": "p.App"})
    assert lay(war).loader.loadClass("p.Server").source.endswith("app.war!/WEB-INF/lib-provided/server.jar")
    with pytest.raises(cl.ClassNotFoundException):
        lay([war, "lib/*"]).loader.loadClass("p.Server")


def test_entries(lay):
    classes = plain("p.A") | extending("p.Orphan", "p.Gone")
    assert lay(classes, "p.A")[2:5] == (["p.A"], [], False)
    assert cl.check(classes, "p.A").ok
    assert missing(cl.check(classes, ["p.A", "p.Orphan"])) == {("p.Orphan", "error")}
    for name in ("p.a", "p/A"):
        with pytest.raises(ValueError, match=rf"entry class {name} is not in .* Did you mean p\.A"):
            lay(classes, name)


def test_a_main_class_that_is_absent_fails(lay):
    assert not cl.check(cl.write_jar("app.jar", plain("p.A"), {"Main-Class": "p.Gone"})).ok


def test_unusable_targets(lay, tmp_path):
    (tmp_path / "cut.jar").write_bytes(b"PK")
    with pytest.raises(FileNotFoundError, match=r"gone\.jar"):
        lay([plain("p.A"), "gone.jar"])
    for target in ("cut.jar", [plain("p.A"), "cut.jar"], ["cut.jar", plain("p.A")]):
        with pytest.raises(OSError, match=r"cannot read class path entry .*cut\.jar"):
            cl.check(target)
    with pytest.raises(ValueError, match="no class to check"):
        lay([])
    with pytest.raises(ValueError, match="one at a time"):
        lay([cl.write_jar(f"{name}.war", {}) for name in "ab"])


def test_a_chain_is_rebuilt(lay, java_vm):
    shared = cl.URLClassLoader(plain("api.A", "p.B"), None, name="shared")
    plugin = cl.ChildFirstClassLoader(plain("api.A", "p.B"), shared, parent_first="api")
    plugin.addURL(plain("p.Late"))
    plugin.defineClass(None, b"x" + extending("p.Direct", "p.B")["p.Direct"], 1, source="made")
    before = plugin.classes, shared.classes, java_vm.loaders
    subject = lay(plugin)
    names = ("api.A", "p.B", "p.Late", "p.Direct")
    assert [subject.loader.loadClass(name).loader.name for name in names] == ["shared", *[plugin.name] * 3]
    assert (subject.own_classes, subject.loader.loadClass("p.Direct").source) == (["p.Direct"], "made")
    assert cl.check(plugin).ok
    assert (plugin.classes, shared.classes, java_vm.loaders) == before


def test_the_vms_options_are_kept(lay):
    with cl.VM(extending("p.A", "p.Boot"), boot_append=plain("p.Boot")) as vm:
        loader = lay(vm.app).loader
    assert loader.loadClass("p.A").superclass.loader is loader.vm.boot


class Plugin(cl.ClassLoader):
    __slots__ = ("__dict__", "peers")

    def __init__(self, files, peers):
        self.files, self.peers, self.cache = files, peers, {}

    def findClass(self, name):
        if name in self.files:
            self.cache[name] = self.defineClass(name, self.files.pop(name))
        return self.cache.get(name) or self.peers[0].loadClass(name)


def test_overrides_are_honoured_and_their_state_is_untouched(java_vm):
    peer = cl.URLClassLoader(plain("p.Peer"))
    plugin = Plugin(plain("p.Early") | extending("p.A", "p.Peer") | extending("p.B", "p.Gone"), [peer])
    early = plugin.loadClass("p.Early")
    assert missing(cl.check(plugin, ["p.Early", "p.A", "p.B"])) == {("p.B", "error")}
    assert (list(plugin.files), plugin.cache, peer.classes) == (["p.A", "p.B"], {"p.Early": early}, {})


def test_an_override_assigned_to_one_loader(lay, java_vm):
    loader, files = cl.URLClassLoader(), plain("p.A")
    loader.findClass = lambda name: loader.defineClass(name, files[name])
    assert lay(loader, "p.A").loader.loadClass("p.A").loader is not loader
    assert loader.classes == {}


@pytest.mark.jdks(8)
def test_a_defined_class_is_tried_on_another_jdk(java_vm, jdk):
    loader = cl.ClassLoader()
    loader.defineClass("A", cl.compile("class A {}", release=11)["A"])
    findings = cl.check(loader, java_home=jdk.home).findings
    assert [finding.error for finding in findings] == ["UnsupportedClassVersionError"]


def test_a_missing_class_names_skipped_entries(tmp_path):
    (tmp_path / "cut.jar").write_bytes(b"PK")
    with (
        cl.VM(tmp_path / "cut.jar") as vm,
        pytest.warns(cl.ClassPathWarning),
        pytest.raises(cl.ClassNotFoundException) as caught,
    ):
        vm.app.loadClass("p.A")
    assert f"Skipped class path entries: {tmp_path}/cut.jar (zip END" in "\n".join(caught.value.__notes__)


def test_a_default_name_has_no_module(java_vm):
    assert cl.ClassLoader().name.startswith("ClassLoader@")
