"""`check` on failures from public bug reports, each confirmed on HotSpot, and on applications that work."""

import os
import subprocess
import zipfile
from dataclasses import dataclass

import pytest

import classloader as cl
from support import maven

FIRST_SCREEN = 40
LOG4J = "org.apache.logging.log4j"
DATASTORE = "com.google.cloud.datastore:datastore-v1-protos"


@dataclass(frozen=True)
class Failure:
    jars: list[str]
    repair: dict[str, str | None]  # what replaces a jar; None takes it away
    program: str  # the body of `main`
    error: str
    about: str  # in both HotSpot's message and ours
    blamed: list[str]  # the files that the report must name
    jdk: int = 17

    @property
    def repaired(self):
        return list(filter(None, (self.repair.get(jar, jar) for jar in self.jars)))


FAILURES = {
    "snakeyaml": Failure(
        [
            "com.fasterxml.jackson.dataformat:jackson-dataformat-yaml:2.13.5",
            *(
                f"com.fasterxml.jackson.core:jackson-{part}:2.13.5"
                for part in ("core", "databind", "annotations")
            ),
            "org.yaml:snakeyaml:2.0",
        ],
        {"org.yaml:snakeyaml:2.0": "org.yaml:snakeyaml:1.31"},
        'new com.fasterxml.jackson.dataformat.yaml.YAMLFactory().createParser("a: 1");',
        "NoSuchMethodError",
        "ParserImpl.<init>",
        ["jackson-dataformat-yaml-2.13.5", "snakeyaml-2.0"],
    ),
    "guava_verify": Failure(
        ["com.google.guava:guava:20.0", "io.grpc:grpc-core:1.17.1", "io.grpc:grpc-context:1.17.1"],
        {"com.google.guava:guava:20.0": "com.google.guava:guava:26.0-android"},
        """java.lang.reflect.Method choose = Class.forName("io.grpc.internal.DnsNameResolver")
               .getDeclaredMethod("maybeChooseServiceConfig", Map.class, Random.class, String.class);
           choose.setAccessible(true);
           choose.invoke(null, Collections.singletonMap("serviceConfig", new HashMap<>()), null, "host");""",
        "NoSuchMethodError",
        "Verify.verify",
        ["grpc-core-1.17.1", "guava-20.0"],
    ),
    "two_httpclients": Failure(
        [
            "org.apache.httpcomponents:httpclient:4.2.5",
            "org.apache.httpcomponents:httpclient:4.5.12",
            "org.apache.httpcomponents:httpcore:4.4.13",
            "commons-logging:commons-logging:1.2",
            "commons-codec:commons-codec:1.11",
        ],
        {"org.apache.httpcomponents:httpclient:4.2.5": None},
        'Class.forName("org.apache.http.conn.ssl.SSLConnectionSocketFactory");',
        "NoSuchFieldError",
        "INSTANCE",
        ["httpclient-4.5.12", "httpclient-4.2.5"],
    ),
    "grpclb_provider": Failure(
        [
            *(f"io.grpc:grpc-{part}:1.29.0" for part in ("core", "api", "context")),
            "io.grpc:grpc-grpclb:1.28.1",
            "com.google.guava:guava:28.2-android",
        ],
        {"io.grpc:grpc-grpclb:1.28.1": "io.grpc:grpc-grpclb:1.29.0"},
        "for (Object provider : ServiceLoader.load(io.grpc.NameResolverProvider.class)) {}",
        "NoClassDefFoundError",
        "BaseDnsNameResolverProvider",
        ["grpc-grpclb-1.28.1", "grpc-core-1.29.0"],
    ),
    "slf4j_provider": Failure(
        [
            "org.slf4j:slf4j-api:2.0.0",
            f"{LOG4J}:log4j-slf4j18-impl:2.18.0",
            f"{LOG4J}:log4j-api:2.19.0",
        ],
        {f"{LOG4J}:log4j-slf4j18-impl:2.18.0": f"{LOG4J}:log4j-slf4j2-impl:2.19.0"},
        """ServiceLoader.load(org.slf4j.spi.SLF4JServiceProvider.class)
               .iterator().next().getRequestedApiVersion();""",
        "AbstractMethodError",
        "getRequestedApiVersion",
        ["log4j-slf4j18-impl-2.18.0", "slf4j-api-2.0.0"],
    ),
    "guava_stopwatch": Failure(
        [
            "org.apache.hadoop:hadoop-mapreduce-client-core:2.6.0",
            "org.apache.hadoop:hadoop-common:2.6.0",
            "commons-logging:commons-logging:1.2",
            "com.google.guava:guava:18.0",
        ],
        {"com.google.guava:guava:18.0": "com.google.guava:guava:11.0.2"},
        """try {
               new org.apache.hadoop.mapreduce.lib.input.TextInputFormat().getSplits(null);
           } catch (NullPointerException noJob) {}""",
        "IllegalAccessError",
        "Stopwatch.<init>",
        ["hadoop-mapreduce-client-core-2.6.0", "guava-18.0"],
    ),
    "two_asms": Failure(
        ["asm:asm:3.3.1", "org.ow2.asm:asm:4.2", "cglib:cglib:3.1"],
        {"asm:asm:3.3.1": None},
        'Class.forName("net.sf.cglib.core.DebuggingClassWriter");',
        "IncompatibleClassChangeError",
        "DebuggingClassWriter",
        ["cglib-3.1", "asm-3.3.1"],
    ),
    "protobuf_timestamp": Failure(
        [
            "com.google.protobuf:protobuf-java:3.0.2",
            f"{DATASTORE}:1.0.1",
            "com.google.api.grpc:grpc-google-common-protos:0.1.0",
        ],
        {f"{DATASTORE}:1.0.1": f"{DATASTORE}:1.3.0"},
        'Class.forName("com.google.datastore.v1.Value$Builder");',
        "VerifyError",
        "com/google/protobuf/Timestamp",
        ["datastore-v1-protos-1.0.1", "protobuf-java-3.0.2"],
    ),
    "byte_buffer": Failure(
        ["com.google.protobuf:protobuf-java:3.21.12"],
        {"com.google.protobuf:protobuf-java:3.21.12": "com.google.protobuf:protobuf-java:3.21.7"},
        "com.google.protobuf.CodedOutputStream.newInstance(java.nio.ByteBuffer.allocate(8)).flush();",
        "NoSuchMethodError",
        "ByteBuffer.position",
        ["protobuf-java-3.21.12"],
        jdk=8,
    ),
    "class_version": Failure(
        ["com.github.ben-manes.caffeine:caffeine:3.0.2"],
        {"com.github.ben-manes.caffeine:caffeine:3.0.2": "com.github.ben-manes.caffeine:caffeine:2.9.3"},
        "com.github.benmanes.caffeine.cache.Caffeine.newBuilder();",
        "UnsupportedClassVersionError",
        "cache/Caffeine ",
        ["caffeine-3.0.2"],
        jdk=8,
    ),
}

CHILD_FIRST = """
java.net.URL[] urls = {new java.io.File(args[0]).toURI().toURL()};
ClassLoader child = new java.net.URLClassLoader(urls) {
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        try {
            Class<?> loaded = findLoadedClass(name);
            return loaded != null ? loaded : findClass(name);
        } catch (ClassNotFoundException absent) {
            return super.loadClass(name, resolve);
        }
    }
};
child.loadClass("org.slf4j.LoggerFactory").getMethod("getILoggerFactory").invoke(null);
"""


def joined(paths):
    return os.pathsep.join(map(str, paths))


def run(jdk, *arguments):
    command = [jdk.java, "-XX:TieredStopAtLevel=1", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def errors(report):
    return [finding for finding in report.findings if finding.severity == "error"]


def assert_on_first_screen(report, error, blamed):
    screen = "\n".join(str(report).splitlines()[:FIRST_SCREEN])
    assert error in screen, screen
    for jar in blamed:  # as a file, or as an artifact and its version
        artifact, version = jar.rsplit("-", 1)
        assert any(f"{artifact}{mark}{version}" in screen for mark in "-: "), screen


@pytest.fixture(scope="module")
def programs(fetch, tmp_path_factory):
    """A jar with one main class for each failure, compiled against the jars that work."""
    jars = [jar for failure in FAILURES.values() for jar in failure.repaired]
    fetch(jars + [jar for failure in FAILURES.values() for jar in failure.repair])
    bodies = {name: failure.program for name, failure in FAILURES.items()} | {"child_first": CHILD_FIRST}
    sources = [
        f"import java.util.*; public class {name} {{"
        f" public static void main(String[] args) throws Exception {{ {body} }} }}"
        for name, body in bodies.items()
    ]
    path = tmp_path_factory.mktemp("programs") / "programs.jar"
    cl.write_jar(path, cl.compile(sources, classpath=fetch(jars), release=8))
    return path


@pytest.mark.parametrize("name", FAILURES)
def test_a_reported_failure_is_an_error_until_it_is_repaired(name, programs, fetch, find_jdk):
    failure = FAILURES[name]
    jdk, broken, repaired = find_jdk(failure.jdk), fetch(failure.jars), fetch(failure.repaired)

    thrown = run(jdk, "-cp", joined([programs, *broken]), name).stderr
    assert f"java.lang.{failure.error}" in thrown
    assert failure.about in thrown
    working = run(jdk, "-cp", joined([programs, *repaired]), name)
    assert working.returncode == 0, working.stderr

    report = cl.check(broken, java_home=jdk.home)
    assert any(found.error == failure.error and failure.about in found.message for found in errors(report))
    assert_on_first_screen(report, failure.error, failure.blamed)
    report = cl.check(repaired, java_home=jdk.home)
    assert report.ok, str(report)


def test_an_api_in_both_a_container_and_its_child_breaks_a_constraint(programs, fetch, find_jdk, tmp_path):
    jdk = find_jdk(17)
    api, binding = fetch(["org.slf4j:slf4j-api:1.7.32", "org.slf4j:slf4j-simple:1.7.32"])

    def both(child):
        hotspot = run(jdk, "-cp", joined([programs, api, binding]), "child_first", child)
        with cl.VM(classpath=[api, binding], java_home=jdk.home) as vm:
            return hotspot, cl.check(cl.ChildFirstClassLoader(child, vm.app))

    hotspot, report = both(api)
    assert "java.lang.LinkageError: loader constraint violation" in hotspot.stderr
    assert any(
        found.error == "LinkageError" and "ILoggerFactory" in found.message for found in errors(report)
    )
    assert_on_first_screen(report, "LinkageError", ["slf4j-api-1.7.32"])
    assert "slf4j-api 1.7.32 shadows" in str(report)
    hotspot, report = both(tmp_path)
    assert hotspot.returncode == 0, hotspot.stderr
    assert report.ok, str(report)


@pytest.mark.parametrize("name", ["app-spring", "app-dropwizard", "app-grpc"])
@pytest.mark.jdks(17, 25)
@pytest.mark.usefixtures("fetch")
def test_a_healthy_class_path_has_no_error(name, jdk):
    report = cl.check(maven.corpus(name), java_home=jdk.home)
    assert report.ok, str(report)
    assert any(finding.severity == "warning" for finding in report.findings)  # demoted, not dropped


SHOP = [
    """package shop;
    @jakarta.persistence.Entity public class Item { @jakarta.persistence.Id public long id = 1; }""",
    """package shop;
    public interface Items extends org.springframework.data.jpa.repository.JpaRepository<Item, Long> {}""",
    """package shop;
    import org.springframework.web.bind.annotation.*;
    @org.springframework.boot.autoconfigure.SpringBootApplication @RestController
    public class Shop {
        @org.springframework.beans.factory.annotation.Autowired Items items;
        @GetMapping("/") public long add() { items.save(new Item()); return items.count(); }
        public static void main(String[] args) {
            try (var context = org.springframework.boot.SpringApplication.run(Shop.class, args)) {
                System.out.println("items: " + context.getBean(Shop.class).add());
            }
        }
    }""",
]


@pytest.fixture(scope="module")
def shop(fetch, tmp_path_factory):
    """A Spring Boot jar of a web application with JPA."""
    libraries = maven.corpus("app-spring")
    [launcher] = fetch(["org.springframework.boot:spring-boot-loader:3.3.5"])
    path = tmp_path_factory.mktemp("shop") / "shop.jar"
    with zipfile.ZipFile(path, "w") as jar, zipfile.ZipFile(launcher) as loader:
        jar.writestr(
            "META-INF/MANIFEST.MF",
            "Main-Class: org.springframework.boot.loader.launch.JarLauncher\nStart-Class: shop.Shop\n",
        )
        for name in loader.namelist():
            if name.startswith(("org/", "META-INF/services/")):
                jar.writestr(name, loader.read(name))
        for directory in ("BOOT-INF/classes/", "BOOT-INF/classes/shop/"):
            jar.writestr(directory, "")
        for name, data in cl.compile(SHOP, classpath=libraries, release=17).items():
            jar.writestr(f"BOOT-INF/classes/{name.replace('.', '/')}.class", data)
        for library in libraries:
            jar.write(library, f"BOOT-INF/lib/{library.name}")
    return path


def test_a_spring_boot_jar_that_runs_has_no_error(shop, find_jdk):
    jdk = find_jdk(17)
    hotspot = run(jdk, "-jar", shop, "--server.port=-1")  # listens on no port
    assert "items: 1" in hotspot.stdout, hotspot.stdout + hotspot.stderr
    report = cl.check(shop, java_home=jdk.home)
    assert report.ok, str(report)
    assert any("BOOT-INF/lib" in str(finding.source) for finding in report.findings)
