"""What stops an application before its own code does: service files, manifests, and Spring Boot's order."""

import shutil
import subprocess
import zipfile

import pytest

import classloader as cl
from classloader.checking.layouts import subject_of
from support.scenario import Scenario

PROVIDERS = """package p;
public interface Service {}
public class Good implements Service {}
public class Other {}
public class Hidden implements Service { Hidden() {} }
public abstract class Partial implements Service {}
class Private implements Service { public Private() {} }
public class Main {
    public static void main(String[] args) {}
    public static String run() {
        try {
            for (Service found : java.util.ServiceLoader.load(Service.class, Main.class.getClassLoader())) {}
            return "";
        } catch (java.util.ServiceConfigurationError error) {
            return error.getMessage();
        }
    }
}"""
LISTINGS = [
    *(
        "p.Good",
        "p.Other",
        "p.Hidden",
        "p.Partial",
        "p.Private",
        "p.Gone",
        "p.Zo\u00e9",
        "p..Good",
        "p.\u20ac1",
    ),
    *("p/Good", "p.Good;", "p.Good,p.Good", ".p", "1p", "p.Good\u00a0", "\u201cp.Good\u201d", "\ufeffp.Good"),
    *("p.Good p.Good", "p.Good\t// ours", "# ours\r\n\r\np.Gone\rp.Good\nname=p.Good\nno good"),
]


@pytest.fixture(scope="module")
def providers():
    return cl.compile(PROVIDERS, release=8)


@pytest.mark.parametrize("unpacked", [False, True])
def test_a_service_file_fails_in_hotspots_words(jdk, referee, providers, tmp_path, unpacked):
    scenario, messages = Scenario(), []
    for number, listing in enumerate(LISTINGS):
        path = cl.write_jar(tmp_path / f"{number}.jar", providers | {"META-INF/services/p.Service": listing})
        if unpacked:
            shutil.unpack_archive(path, path := path.with_suffix(""), "zip")
        scenario.loader(str(number), [path]).run(str(number), "p.Main", "run", "()Ljava/lang/String;")
        messages.append("\n".join(finding.message for finding in cl.check(path, java_home=jdk.home)))
    assert messages == [answer.value for answer in referee(scenario)]


@pytest.mark.jdks(25)
@pytest.mark.parametrize("manifest", ["Main-Class: p.Main\n", "Main-Class: p.Main", "Main-Class:p.Main\n"])
def test_a_jar_fails_if_java_cannot_start_it(jdk, providers, tmp_path, manifest):
    jar = cl.write_jar(tmp_path / "a.jar", providers | {"META-INF/MANIFEST.MF": manifest})
    started = subprocess.run([jdk.java, "-jar", jar], capture_output=True, check=False).returncode == 0
    report = cl.check(jar, java_home=jdk.home)
    assert report.ok == started
    assert ("error: a.jar cannot be started" in str(report)) != started
    report.save(tmp_path / "known.json")
    assert cl.check(jar, baseline=tmp_path / "known.json", java_home=jdk.home).ok


LISTER = """public class App {
    public static void main(String[] args) throws Exception {
        for (java.net.URL url : java.util.Collections.list(App.class.getClassLoader().getResources("id")))
            System.out.println(new java.util.Scanner(url.openStream()).next());
    }
}"""


@pytest.mark.jdks(17)
@pytest.mark.parametrize(("root", "kind"), [("BOOT-INF", "Jar"), ("WEB-INF", "War")])
def test_spring_boots_class_path_is_its_launchers(jdk, fetch, tmp_path, root, kind):
    launcher, packed = f"org.springframework.boot.loader.launch.{kind}Launcher", tmp_path / "app.jar"
    [library] = fetch(["org.springframework.boot:spring-boot-loader:3.3.5"])
    with zipfile.ZipFile(library) as given, zipfile.ZipFile(packed, "w") as jar:
        jar.writestr("META-INF/MANIFEST.MF", f"Main-Class: {launcher}\nStart-Class: App\n")
        for name in given.namelist():
            if not name.endswith(("/", ".MF")):
                jar.writestr(name, given.read(name))
        for name in [
            "lib/d.jar",
            "lib-provided/p.jar",
            "classes/",
            "lib/b.jar",
            "lib/sub/e.zip",
            "lib/c.jar",
            "lib/a.jar",
        ]:
            if name == "classes/":
                jar.mkdir(f"{root}/classes")
                jar.writestr(f"{root}/classes/id", name)
                jar.writestr(f"{root}/classes/App.class", cl.compile(LISTER, release=8)["App"])
            else:
                jar.write(cl.write_jar(tmp_path / "inner", {"id": name}), f"{root}/{name}")
        jar.writestr(f"{root}/classpath.idx", f'- "{root}/lib/c.jar"\n- "{root}/lib/b.jar"\n')
    shutil.unpack_archive(packed, unpacked := tmp_path / "app", "zip")
    for path, arguments in [(packed, ["-jar", packed]), (unpacked, ["-cp", unpacked, launcher])]:
        ran = subprocess.run([jdk.java, *arguments], capture_output=True, text=True, check=True)
        loader = subject_of(path, java_home=jdk.home).loader
        with loader.vm:
            assert [copy.read().decode() for copy in loader.getResources("id")] == ran.stdout.split()
