"""Initializing every class of real libraries ends as it does on HotSpot. Confinement stops none."""

import zipfile

import pytest

from support.running import compiled, on_hotspot, on_ours

pytestmark = pytest.mark.jdks(17, 21, 25)

INITIALIZE = """
public class Initialize {
    public static void main(String[] names) {
        StringBuilder out = new StringBuilder();
        for (String name : names) {
            out.append(name);
            try {
                Class.forName(name);
            } catch (Throwable thrown) {
                for (Throwable e = thrown; e != null; e = e.getCause())
                    out.append(" | ").append(e.toString().lines().findFirst().get());
            }
            out.append('\\n');
        }
        System.out.print(out);
    }
}"""

LIBRARIES = {
    "guava": ("guava-", "failureaccess-"),
    "commons-lang3": ("commons-lang3-",),
    "commons-collections4": ("commons-collections4-",),
    "gson": ("gson-",),
    "jackson": ("jackson-",),
    "kotlin-stdlib": ("kotlin-stdlib-",),
}


def class_names(jar):
    with zipfile.ZipFile(jar) as archive:
        entries = [name for name in archive.namelist() if name.endswith(".class") and "-" not in name]
    return [entry.removesuffix(".class").replace("/", ".") for entry in entries]


@pytest.mark.parametrize("library", LIBRARIES)
def test_every_class_initializes_as_on_hotspot(jdk, corpus, library):
    jars = [jar for jar in corpus if jar.name.startswith(LIBRARIES[library])]
    names = [name for jar in jars for name in class_names(jar)]
    path = [compiled(INITIALIZE), *jars]
    expected = on_hotspot(jdk, path, "Initialize", names).splitlines()
    assert len(expected) == len(names) > 100
    assert on_ours(jdk, path, "Initialize", names).splitlines() == expected
