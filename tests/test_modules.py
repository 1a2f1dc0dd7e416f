"""The JDK's modules as class-path code meets them."""

import subprocess
from functools import cache

import pytest

import classloader as cl
from support.builder import PUBLIC, STATIC, ClassBuilder
from support.referee import Referee
from support.scenario import Scenario, verdicts
from support.zips import Item, class_item, write_zip

pytestmark = pytest.mark.jdks(17, 21, 25)

# Prints one class of each package of the image, with its module.
SAMPLER = """
import java.lang.module.*;
import java.util.*;

public class Sample {
    public static void main(String[] args) throws Exception {
        for (ModuleReference reference : ModuleFinder.ofSystem().findAll()) {
            Module module = ModuleLayer.boot().findModule(reference.descriptor().name()).get();
            Set<String> done = new HashSet<>();
            for (String file : reference.open().list().sorted().toList()) {
                if (!file.endsWith(".class") || file.contains("-") || file.contains("$")) continue;
                String name = file.substring(0, file.length() - 6).replace('/', '.');
                if (done.add(name.substring(0, name.lastIndexOf('.'))))
                    System.out.println(name + " " + module.getName());
            }
        }
    }
}
"""


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    """A function from a JDK to {class name: module name}, with one class of each of its packages."""
    source = tmp_path_factory.mktemp("modules") / "Sample.java"
    source.write_text(SAMPLER)

    @cache
    def sample(jdk):
        command = [jdk.java, "-XX:TieredStopAtLevel=1", "--add-modules=ALL-SYSTEM", source]
        output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        return dict(sorted(line.split() for line in output.splitlines()))

    return sample


def using(names):
    """A scenario in which class-path code refers to each class."""
    probes = [ClassBuilder(f"Probe{number}") for number in range(len(names))]
    for probe, name in zip(probes, names, strict=True):
        code = f"iconst_0 \n anewarray {name.replace('.', '/')} \n return"
        probe.method("probe", "()V", PUBLIC | STATIC, code)
    scenario = Scenario().loader("user", {probe.binary_name: probe for probe in probes})
    for probe in probes:
        scenario.resolve("user", probe.binary_name)
    return scenario


def loading(names, loaders=("boot", "platform", "app")):
    scenario = Scenario()
    for loader in loaders:
        for name in names:
            scenario.load(loader, name)
    return scenario


def test_each_package_has_the_jvms_loader_and_resolution(jdk, ours, referee, samples):
    scenario = loading(samples(jdk))
    expected = verdicts(referee(scenario))
    assert {answer.value for answer in expected} == {"boot", "platform", "app", None}
    assert verdicts(ours(scenario)) == expected


def test_each_package_is_exported_as_on_the_jvm(jdk, ours, referee, samples):
    scenario = using(list(samples(jdk)))
    expected = verdicts(referee(scenario))
    assert {answer.error for answer in expected} == {None, "IllegalAccessError", "NoClassDefFoundError"}
    assert verdicts(ours(scenario)) == expected


def test_all_system_modules(jdk, ours, samples):
    scenario = loading(samples(jdk), ["app"])
    with Referee(jdk, "--add-modules=ALL-SYSTEM") as referee:
        assert ours(scenario, add_modules=["ALL-SYSTEM"]) == referee(scenario)
    with cl.VM([], java_home=jdk.home, add_modules=["ALL-SYSTEM"]) as vm:
        assert {name: vm.app.loadClass(name).module for name in samples(jdk)} == samples(jdk)


def test_options(jdk, ours):
    options = {
        "add_modules": ["jdk.incubator.vector,java.se"],
        "add_exports": ["java.base/sun.nio.ch=java.sql,ALL-UNNAMED", "java.base/sun.net.www=java.sql"],
        "add_opens": ["java.base/sun.security.x509=ALL-UNNAMED"],
    }
    flags = [f"--{name.replace('_', '-')}={value}" for name, values in options.items() for value in values]
    names = ["sun.nio.ch.DirectBuffer", "sun.net.www.ParseUtil", "sun.security.x509.X500Name"]
    scenario = using([*names, "jdk.incubator.vector.Vector", "sun.nio.cs.UTF_8", "sun.tools.jcmd.JCmd"])
    with Referee(jdk, *flags) as referee:
        expected = verdicts(referee(scenario))
    assert verdicts(ours(scenario, **options)) == expected != verdicts(ours(scenario))


@pytest.mark.jdks(17)
@pytest.mark.parametrize(
    ("option", "value"),
    [
        ("add_modules", "no.such.module"),
        ("add_exports", "java.base/sun.nio.ch"),
        ("add_exports", "sun.nio.ch=ALL-UNNAMED"),
        ("add_exports", "no.such.module/p=ALL-UNNAMED"),
        ("add_exports", "jdk.incubator.vector/jdk.incubator.vector=ALL-UNNAMED"),
        ("add_opens", "java.base/no.such.pkg=ALL-UNNAMED"),
        ("add_opens", "java.base/java.lang=no.such.module"),
    ],
)
def test_a_bad_option_is_refused_or_warned_of_as_java_does(jdk, option, value):
    flag = f"--{option.replace('_', '-')}={value}"
    java = subprocess.run([jdk.java, flag, "-version"], capture_output=True, text=True)
    expectation = pytest.raises(ValueError) if java.returncode else pytest.warns(UserWarning)
    with expectation as caught:
        cl.VM([], java_home=jdk.home, **{option: [value]}).close()
    if not java.returncode:
        assert f"WARNING: {caught[0].message}" in java.stderr


def test_a_resolved_modules_package_hides_the_class_paths(jdk, ours, tmp_path):
    # Owned by a boot, a platform and an app module, by an unresolved one, and by none.
    packages = [
        "org/w3c/dom",
        "javax/sql",
        "com/sun/source/tree",
        "jdk/incubator/vector",
        "org/w3c",
        "javax/sql/x",
    ]
    builders = [ClassBuilder(f"{package}/Extra") for package in packages]
    notes = [Item(f"{package}/note.txt", b"note") for package in packages]
    jar = write_zip(tmp_path / "a.jar", *map(class_item, builders), *notes)
    names = [builder.binary_name for builder in builders]
    scenario = loading(names, ["app"]).loader("child", [jar])
    for name, note in zip(names, notes, strict=True):
        scenario.load("child", name).resource("app", note.name)
    with Referee(jdk, classpath=[jar]) as referee:
        assert verdicts(ours(scenario, classpath=[jar])) == verdicts(referee(scenario))


@pytest.mark.jdks(8, 17, 21, 25)
def test_other_loaders_may_not_define_java_packages(jdk, ours, tmp_path):
    builders = [ClassBuilder(f"{package}/Extra") for package in ["java", "java/lang", "java/novel", "javax"]]
    jar = write_zip(tmp_path / "a.jar", *map(class_item, builders))
    scenario = Scenario().loader("child", [jar], parent="platform")
    for builder in builders:
        scenario.load("app", builder.binary_name).load("child", builder.binary_name)
    with Referee(jdk, classpath=[jar]) as referee:
        expected = referee(scenario)
    assert "SecurityException" in {answer.error for answer in expected}
    assert ours(scenario, classpath=[jar]) == expected
