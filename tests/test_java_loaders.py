"""What Python can ask of a loader that Java code made."""

import pytest

import classloader as cl
from support.samples import extending, plain, write_tree

pytestmark = pytest.mark.jdks(25)

MAKER = """
import java.io.File;
import java.net.*;

public class Maker {
    static URL[] urls(String[] paths) throws Exception {
        URL[] urls = new URL[paths.length];
        for (int i = 0; i < urls.length; i++) urls[i] = new File(paths[i]).toURI().toURL();
        return urls;
    }
    static ClassLoader plain(String... paths) throws Exception { return new URLClassLoader(urls(paths)); }
    static ClassLoader overriding(String... paths) throws Exception {
        return new URLClassLoader(urls(paths)) {
            protected Class<?> findClass(String name) { return null; }
        };
    }
}"""


@pytest.fixture(scope="module")
def maker(find_jdk):
    return cl.compile(MAKER, java_home=find_jdk(25).home)


@pytest.fixture
def paths(tmp_path):
    (allowed := tmp_path / "my lib").mkdir()
    jar = cl.write_jar(allowed / "a.jar", plain("p.A") | extending("p.Orphan", "p.Gone"))
    classes = write_tree(allowed / "classes", plain("p.A", "p.B"))
    return [str(jar), str(classes), str(cl.write_jar(tmp_path / "withheld.jar", plain("p.C")))]


@pytest.fixture
def make(jdk, maker, paths, tmp_path):
    with cl.VM(maker, java_home=jdk.home, allow_read=tmp_path / "my lib") as vm:
        yield lambda kind: cl.to_python(vm.app.loadClass("Maker").static[kind](*paths))


def test_explain_foretells_what_loading_does(make, paths):
    loader = make("plain")
    answer = loader.explain("p.A")
    assert (answer.certain, answer.loader, answer.shadowed) == (True, loader, paths[1:2])
    assert answer.source == paths[0]
    assert (loader.classpath, loader.classes) == (paths, {})
    assert loader.findClass("p.A").loader is loader
    assert not loader.explain("p.C").found


def test_an_override_in_java_makes_it_uncertain(make):
    loader = make("overriding")
    assert not loader.explain("p.A").certain
    assert loader.explain("p/A.class").certain
    with pytest.raises(cl.ClassNotFoundException):
        loader.findClass("p.A")


def test_load_all_lists_only_what_java_may_read(make):
    steps = []
    with pytest.warns(cl.ClassPathWarning, match=r"withheld\.jar: it is not a file that Java code may read"):
        result = make("plain").load_all(link=True, progress=lambda *step: steps.append(step))
    assert (list(result.classes), list(result.errors)) == (["p.A", "p.B"], ["p.Orphan"])
    assert steps[-1] == ("load", 3, 3)
