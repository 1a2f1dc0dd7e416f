"""Reports: causes, fixes, the three formats and baselines. Other files compare the faults with HotSpot's."""

import json
import pickle
from xml.etree import ElementTree

import pytest

import classloader as cl
from classloader.checking.report import audit
from classloader.checking.subject import Subject
from support.builder import PRIVATE, PUBLIC, STATIC, ClassBuilder, classes
from support.samples import extending, plain, with_code

CALL = "invokestatic lib/Api call ()V\nreturn"
CALLER = with_code("app.Main", CALL)
OLD = plain("lib.Api")


def api(flags=PUBLIC | STATIC, name="lib/Api"):
    return classes(ClassBuilder(name).method("call", "()V", flags, "return"))


def pom(group, artifact, version):
    text = f"#Generated\r\ngroupId={group}\r\nartifactId={artifact}\r\nversion={version}\r\n"
    return {f"META-INF/maven/{group}/{artifact}/pom.properties": text.encode()}


def check(*classpath, child=None, entry=(), baseline=None):
    """A report whose VM is closed."""
    with cl.VM(list(classpath)) as vm:
        loader = cl.ChildFirstClassLoader(child, vm.app, name="web") if child else vm.app
        return audit(Subject(loader, "class path", list(entry), [], not entry), baseline)


@pytest.fixture
def jar(tmp_path):
    def write(name, files, manifest=None):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        return str(cl.write_jar(tmp_path / name, files, manifest))

    return write


def test_a_finding_says_where_and_how_it_is_reached(jar):
    library = "package lib;\npublic class Api { public static void call() {} }"
    program = """package app;
        public class Main {
            public static void main(String[] args) { Helper.help(); }
        }
        class Helper {
            static void help() { lib.Api.call(); }
        }"""
    compiled = cl.compile(program, classpath=cl.compile(library))
    app, old = jar("app-1.jar", compiled), jar("lib-1.0.jar", OLD)
    report = check(app, old, entry=["app.Main"])
    [found] = report.findings
    assert (found.error, found.severity, report.ok) == ("NoSuchMethodError", "error", False)
    assert (found.class_name, found.method, found.descriptor, found.line) == ("app.Helper", "help", "()V", 6)
    assert (found.source, found.target, found.target_source) == (app, "lib.Api.call", old)
    assert [(frame.class_name, frame.line) for frame in found.path] == [("app.Main", 3), ("app.Helper", 6)]
    assert report.causes == [found.cause] == ["app 1 does not fit lib 1.0"]
    assert "    at app.Helper.help:6 (app 1)\n    at app.Main.main:3 (app 1)\n" in str(report)
    copy = pickle.loads(pickle.dumps(report))
    assert (copy.findings, copy.to_json(), copy.to_html()) == ([found], report.to_json(), report.to_html())
    with pytest.raises(AssertionError) as caught:
        report.assert_ok()
    assert str(caught.value) == report.summary()


def test_a_sound_class_path():
    report = check(CALLER, api())
    report.assert_ok()
    assert (report.findings, report.causes, report.duplicates) == ([], [], [])
    assert str(report).endswith("OK: no errors, 0 warnings, 0 info")


@pytest.mark.parametrize(
    ("name", "files", "manifest", "label"),
    [
        ("x.jar", pom("g", "real", "2.1"), None, "real 2.1"),
        ("all-3.jar", pom("g", "all", "3") | pom("g", "swallowed", "9"), None, "all 3"),
        ("all-3.jar", pom("g", "swallowed", "9"), None, "all 3"),
        ("x.jar", {}, {"Implementation-Title": "Thing", "Implementation-Version": "4"}, "Thing 4"),
        ("x.jar", {"META-INF/maven/g/a/pom.properties": b"\xff\0="}, None, "x.jar"),
        ("log4j-core-2.0-rc1.jar", {}, None, "log4j-core 2.0-rc1"),
    ],
)
@pytest.mark.parametrize("nested", [False, True])
def test_artifact_names(jar, tmp_path, name, files, manifest, label, nested):
    library = jar(name, OLD | files, manifest)
    if nested:
        library = jar("app.war", {f"lib/{name}": (tmp_path / name).read_bytes()}) + f"!/lib/{name}"
    assert check(jar("app-1.jar", CALLER), library).causes == [f"app 1 does not fit {label}"]


@pytest.mark.parametrize(
    "winner", [OLD, api(PRIVATE | STATIC), api(PUBLIC)], ids=["gone", "private", "virtual"]
)
def test_only_copies_that_would_serve_are_named(jar, winner):
    inheriting = extending("lib.Api", "lib.Base") | api(name="lib/Base")
    useless = classes(ClassBuilder("lib/Api").method("other", "()V", PUBLIC | STATIC, "return"))
    jars = [jar(f"lib-{n}.jar", files) for n, files in enumerate([winner, useless, inheriting, winner])]
    report = check(CALLER, *jars)
    [found], [duplicate] = report.findings, report.duplicates
    assert found.found_in == [jars[2]]
    assert found.fix.startswith("lib 2 has what is needed, but lib 0 shadows it")
    assert (duplicate.winner, duplicate.shadowed, duplicate.differing) == (jars[0], jars[1:], jars[1:3])
    assert check(CALLER, jars[2], jars[0]).ok


@pytest.mark.parametrize(
    ("caller", "library", "advice"),
    [
        ("lib-2.0.jar", "lib-1.0.jar", "Two versions of lib are present, 1.0 and 2.0"),
        ("rpc-lb-1.10.jar", "rpc-core-1.9.jar", "rpc-core is at 1.9 and rpc-lb at 1.10"),
        ("app-1.jar", "lib-2.jar", "the version of lib that app 1 was built against"),
    ],
)
def test_advice_on_versions(jar, caller, library, advice):
    assert advice in check(jar(caller, CALLER), jar(library, OLD)).causes[0].fix


def test_advice_on_the_jdk():
    future = bytearray(OLD["lib.Api"])
    future[7] = 144
    [cause] = check(CALLER, {"lib.Api": bytes(future)}).causes
    assert "Run on JDK 100 or later" in cause.fix
    [cause] = check(with_code("A", "invokestatic java/lang/Math novel ()V\nreturn")).causes
    assert "compiled against another JDK" in cause.fix


@pytest.mark.jdks(17)
def test_advice_on_exports(jdk):
    code = with_code("A", "invokestatic jdk/internal/misc/VM isBooted ()Z\npop\nreturn")
    with cl.VM(code, java_home=jdk.home) as vm:
        [cause] = audit(Subject(vm.app, "class path", ["A"], [], False)).causes
    assert "--add-exports java.base/jdk.internal.misc=ALL-UNNAMED" in cause.fix


def test_an_absent_library_is_one_cause_and_ranks_below_a_wrong_shape(jar):
    files = {}
    for n, package in enumerate(["org/log", "org/log/spi", "org/big/db/a", "org/big/db/b", "org/big/web"]):
        files |= with_code(f"a.C{n}", f"invokestatic {package}/X f ()V\nreturn")
    report = check(jar("app-1.jar", files | CALLER), jar("lib-1.jar", OLD), entry=[*files, *CALLER])
    assert report.causes[0] == "app 1 does not fit lib 1"
    missing = {cause.partition(" is missing")[0]: len(cause.findings) for cause in report.causes[1:]}
    assert missing == {"org.log": 2, "org.big.db.{a, b}": 2, "org.big.web": 1}


def test_a_type_in_two_loaders_is_a_warning(jar):
    report = check(jar("shared-1.jar", OLD), child=jar("own-1.jar", OLD))
    [found] = report.findings
    assert (found.severity, found.class_name, found.cause.kind) == ("warning", "lib.Api", "twice")
    assert report.ok
    assert report.duplicates[0].identical


def test_filter(jar):
    report = check(jar("app-1.jar", CALLER | with_code("app.Idle", CALL)), OLD, entry=["app.Main"])
    error, info = report.findings
    assert report.filter(severity="error") == report.filter(class_name="*.Main") == [error]
    assert report.filter(source="app-1.jar", severity=["error", "info"]) == [error, info]
    assert report.filter(lambda finding: not finding.path, cause=error.cause) == [info]
    with pytest.raises(TypeError, match="class_name"):
        report.filter(klass="A")
    with pytest.raises(ValueError, match="fatal"):
        report.filter(severity="fatal")


def test_the_summary_fits_a_screen_and_detail_has_everything(jar):
    jars = [jar(f"user{n}-1.jar", with_code(f"u.C{n}", CALL)) for n in range(250)]
    report = check(*jars, *(jar(f"lib-{n}.jar", OLD) for n in range(9)))
    assert len(str(report).splitlines()) <= 36
    assert "250 errors from 250 causes" in str(report)
    assert all(f"at u.C{n}.probe" in report.summary(verbose=True) for n in (0, 125, 249))


def test_names_stay_text(jar):
    name = '<img src="x">&\x1b]0\x07\n\u202e'
    files = with_code(f"p.{name}", CALL)
    report = check(jar(f"{name}.jar", files), jar("<img>.jar", files | OLD | pom("g", "<img>", "\x1b<img>")))
    for text in (report.summary(), report.summary(verbose=True)):
        assert all(line.isprintable() for line in text.split("\n"))
        assert r"\x1b]0\x07\n\u202e" in text
    for markup in (report.to_html(), report._repr_html_()):
        page = ElementTree.fromstring(markup)
        assert not {"img", "script", "link"} & {element.tag for element in page.iter()}
        assert '<img src="x">&' in "".join(page.itertext())
    document = json.loads(report.to_json())
    assert (document["version"], document["findings"][0]["class_name"]) == (1, f"p.{name}")


def lambda_caller(number):
    return classes(ClassBuilder(f"app/Main${number}").method(f"lambda$run${number}", "()V", STATIC, CALL))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_baseline_survives_rebuilds_and_hides_nothing_new(jar, tmp_path, encoding):
    path = tmp_path / "known.json"
    check(jar("a/app-1.jar", lambda_caller(1)), jar("a/lib-1.jar", OLD)).save(path)
    saved = path.read_text()
    path.write_bytes(saved.replace("\n", "\r\n").encode(encoding))
    later = [jar("b/app-2.jar", lambda_caller(7)), jar("b/lib-1.1.jar", OLD)]
    assert [one.class_name for one in check(*later, CALLER, baseline=path) if not one.known] == ["app.Main"]
    report = check(*later, baseline=path)
    assert [(one.severity, one.reason) for one in report] == [("info", "in the baseline")]
    report.save(path)
    assert path.read_text() == saved
    path.write_text(report.to_json())
    assert check(*later, baseline=path).ok


def test_a_finding_that_becomes_reachable_is_new(tmp_path):
    path = tmp_path / "known.json"
    path.write_text(check(CALLER, OLD, entry=["lib.Api"]).to_json())
    assert not check(CALLER, OLD, entry=["app.Main"], baseline=path).ok


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "not JSON"),
        ("[]", "not a baseline"),
        ('{"format": "classloader-baseline", "version": 2}', "version 2"),
        ('{"format": "classloader-baseline", "version": "1"}', "must be a number"),
        ('{"format": "classloader-baseline", "version": 1, "findings": [3]}', "damaged"),
    ],
)
def test_a_bad_baseline(tmp_path, text, complaint):
    (tmp_path / "known.json").write_text(text)
    with pytest.raises(ValueError, match=rf"known\.json.*{complaint}"):
        check(CALLER, baseline=tmp_path / "known.json")


def test_a_lone_cause_shows_its_other_kinds_of_error():
    report = check(CALLER | with_code("app.Reader", "getstatic lib/Api SIZE I\npop\nreturn"), OLD)
    assert len(report.causes) == 1
    assert all(error in str(report) for error in ("NoSuchMethodError", "NoSuchFieldError"))


def test_a_class_missing_from_its_users_own_package(jar):
    [cause] = check(jar("core-1.jar", with_code("lib.User", CALL))).causes
    assert cause.fix.startswith("Add the jar that has lib.Api")


# As the first release wrote it, but for line breaks. Never regenerate it: users hold such files.
VERSION_1 = r"""{"format": "classloader-baseline", "version": 1, "findings": [
{"error": "NoClassDefFoundError", "class_name": "app.Zo\u00e9", "method": "",
 "target": "lib.gone.Base", "target_descriptor": "", "severity": "error"},
{"error": "NoSuchMethodError", "class_name": "app.Main$", "method": "probe",
 "target": "lib.Api.call", "target_descriptor": "()V", "severity": "error"},
{"error": "ServiceConfigurationError", "class_name": "app/Task", "method": "",
 "target": "java.lang.Runnable", "target_descriptor": "", "severity": "error"}
]}
"""


def test_a_baseline_of_version_1_stays_readable(tmp_path):
    files = with_code("app.Main$1", CALL) | OLD | extending("app.Zo\u00e9", "lib.gone.Base")
    files["META-INF/services/java.lang.Runnable"] = "app/Task"
    (tmp_path / "known.json").write_text(VERSION_1)
    report = cl.check(files, baseline=tmp_path / "known.json")
    assert [finding.known for finding in report] == [True] * 3
    report.save(tmp_path / "again.json")
    assert json.loads((tmp_path / "again.json").read_text()) == json.loads(VERSION_1)


def test_keeping_one_version_is_no_advice_if_neither_would_serve(jar):
    other = classes(ClassBuilder("lib/Api").field("added", "I"))
    [found] = check(jar("app-1.jar", CALLER), jar("lib-1.0.jar", OLD), jar("lib-1.1.jar", other))
    assert found.fix.startswith("Use the version of lib that app 1 was built against")
