"""Real jars get HotSpot's verdict, class by class, and the JDK's own classes verify."""

import re
import subprocess
import zipfile

import pytest

import classloader as cl
from support.classtree import ClassTree
from support.scenario import Scenario, Step
from support.twin import thrown

VERSIONED = re.compile(r"META-INF/versions/(\d+)/(.*)")


def class_names(jars, feature):
    """In class-path and entry order, as a JDK of that feature version sees them."""
    files = []
    for path in jars:
        with zipfile.ZipFile(path) as jar:
            manifest = jar.read("META-INF/MANIFEST.MF") if "META-INF/MANIFEST.MF" in jar.NameToInfo else b""
            multi_release = feature > 8 and b"multi-release: true" in manifest.lower()
            for file in jar.namelist():
                versioned = multi_release and VERSIONED.match(file)
                files.append(versioned[2] if versioned and int(versioned[1]) <= feature else file)
    return list(dict.fromkeys(binary_names(files)))


def binary_names(files):
    for file in files:
        if file.endswith(".class") and not file.startswith("META-INF/") and file != "module-info.class":
            yield file.removesuffix(".class").replace("/", ".")


def verdict(answer):
    """The defining loader, or the error. Which class is missed first shows the order of loading."""
    if answer.error == "NoClassDefFoundError":
        return answer.error, answer.message
    return answer.error or answer.value


def hotspot_verdicts(referee, jars, names):
    scenario = Scenario().loader("corpus", jars)
    for name in names:
        scenario.load("corpus", name)
    for name in names:
        scenario.link("corpus", name)
    answers = referee(scenario)
    phases = zip(names, answers[: len(names)], answers[len(names) :], strict=True)
    return {name: verdict(loaded if loaded.error else linked) for name, loaded, linked in phases}


def our_verdicts(jdk, jars, threads):
    with cl.VM(java_home=jdk.home, classpath=[]) as vm:
        result = cl.URLClassLoader(jars, vm.app, name="corpus").load_all(link=True, threads=threads)
        builtin = {vm.boot: "boot", vm.platform: "platform"}
        verdicts = {name: builtin.get(cls.loader, cls.loader.name) for name, cls in result.classes.items()}
        for name, error in result.errors.items():
            verdicts[name] = verdict(Step("link", "corpus", name).answer(None, thrown(error)))
    return verdicts


def first_unlinkable(cls):
    for parent in filter(None, [cls.superclass, *cls.interfaces]):
        try:
            parent.link()
        except cl.LinkageError:
            return first_unlinkable(parent)
    return cls


def misses(jdk, jars, name):
    """Yields each class whose absence stops `name` from linking, as the methods at fault are taken out."""
    edited = {}
    with cl.VM(java_home=jdk.home, classpath=[]) as vm:
        while True:
            loader = cl.URLClassLoader([dict(edited), *jars], vm.app)
            cls = loader.loadClass(name)
            try:
                return cls.link()
            except cl.NoClassDefFoundError as error:
                yield "NoClassDefFoundError", str(error)
                owner = first_unlinkable(cls).name
                at_fault = error.method if error.class_name == owner else None
            tree = ClassTree(loader.getResource(owner.replace(".", "/") + ".class").read())
            labels = [(tree.text(m.name) + tree.text(m.descriptor)).decode() for m in tree.methods]
            del tree.methods[labels.index(at_fault) if at_fault else 0]
            edited[owner] = bytes(tree)


def test_the_corpus_is_large(corpus):
    assert len(corpus) >= 45
    assert len(class_names(corpus, 8)) >= 45_000


@pytest.mark.filterwarnings("ignore::classloader.ClassPathWarning")
@pytest.mark.parametrize("which", ["corpus", "old_corpus"])
def test_every_class_gets_hotspots_verdict(jdk, referee, which, request):
    jars = request.getfixturevalue(which)
    expected = hotspot_verdicts(referee, jars, class_names(jars, jdk.feature))
    actual = our_verdicts(jdk, jars, 1)
    assert our_verdicts(jdk, jars, 4) == actual
    assert actual.keys() == expected.keys()
    for name in expected:
        if actual[name] != expected[name]:
            # HotSpot verifies methods in the order of addresses, so it may come to another miss first.
            assert actual[name][0] == "NoClassDefFoundError", name
            assert expected[name] in misses(jdk, jars, name), name


def jdk_classes(jdk):
    """The modules of a JDK, and the names of its classes."""
    if jdk.feature == 8:
        lib = jdk.home / "jre/lib"
        boot = [lib / f"{name}.jar" for name in ("rt", "jsse", "jce", "charsets")]
        return [], class_names([*boot, *sorted(lib.glob("ext/*.jar"))], 8)
    listing = subprocess.check_output([jdk.tool("jimage"), "list", jdk.home / "lib/modules"], text=True)
    return re.findall(r"^Module: (\S+)", listing, re.MULTILINE), list(binary_names(listing.split()))


def test_every_class_of_the_jdk_verifies(jdk, referee):
    modules, names = jdk_classes(jdk)
    assert len(names) > 15_000
    failures = []
    with cl.VM(java_home=jdk.home, classpath=[], add_modules=modules) as vm:
        for name in names:
            try:
                vm.app.loadClass(name).verify()
            except cl.JavaException as error:
                # A vendor's class may need one that the JDK does not ship.
                (answer,) = referee(Scenario().link("app", name))
                if verdict(answer) != (type(error).__name__, str(error)):
                    failures.append(f"{name}: {error!r}")
    assert not failures, "\n".join([f"{len(failures)} of {len(names)}", *failures[:20]])
