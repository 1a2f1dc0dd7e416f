"""Android's loaders, hot fixes and their traps. No ART can be run here: the texts are those of its source."""

import gc
import json
import pickle
import weakref
import zipfile

import pytest

import classloader as cl
from classloader import android
from classloader.cli import main
from support.dex import d8

CHECKOUT = """package shop;
public class Checkout {
    public static int total(int cents) { return Discount.apply(cents, 10); }
    public static void main(String[] args) { System.out.println(total(5000)); }
}"""
DISCOUNT = "package shop; class Discount { static int apply(%s cents, int percent) { return (int) (%s); } }"
ACTIVITY = "package android.app; public class Activity { public int id() { return 7; } }"
SCREEN = "package ui; public class Screen extends android.app.Activity {}"
BUGGY, FIXED = 4990, 4500


@pytest.fixture(scope="module")
def home(find_jdk):
    return find_jdk(25).home


@pytest.fixture(scope="module")
def files(tmp_path_factory, home):
    folder = tmp_path_factory.mktemp("android")
    with cl.VM(java_home=home):
        app = cl.compile([CHECKOUT, DISCOUNT % ("int", "cents - percent"), ACTIVITY, SCREEN], release=11)
        patch = cl.compile(DISCOUNT % ("int", "cents - cents * percent / 100"), release=11)
        broken = cl.compile(DISCOUNT % ("long", "cents"), release=11)
    cl.write_jar(folder / "android.jar", {"android.app.Activity": app["android.app.Activity"]})
    parts = {
        "app": [app["shop.Checkout"], app["shop.Discount"]],
        "screen": [app["ui.Screen"]],
        "framework": [app["android.app.Activity"]],
        "patch": patch,
        "broken": broken,
    }
    for name, classes in parts.items():
        with zipfile.ZipFile(d8(classes, desugar=False)) as jar:
            (folder / f"{name}.dex").write_bytes(jar.read("classes.dex"))
    for name, members in {"app": ["app"], "multi": ["screen", "patch", "app"]}.items():
        with zipfile.ZipFile(folder / f"{name}.apk", "w") as apk:
            for number, member in enumerate(members, 1):
                apk.write(folder / f"{member}.dex", f"classes{number if number > 1 else ''}.dex")
            apk.writestr("assets/name.txt", name)
            apk.writestr("lib/x86/libstored.so", "")
            apk.writestr("lib/x86/libpacked.so", "", zipfile.ZIP_DEFLATED)
    (folder / "bad.dex").write_bytes((folder / "app.dex").read_bytes()[:-9])
    return folder


@pytest.fixture
def vm(home, files, monkeypatch):
    monkeypatch.chdir(files)
    with android.VM(java_home=home) as vm:
        yield vm


@pytest.fixture
def app(vm):
    return android.PathClassLoader("app.apk", vm.boot, name="app")


@pytest.fixture
def patch(vm):
    return android.DexClassLoader("patch.dex", "no/such/folder", None, vm.boot, name="patch")


def total(loader):
    return loader.loadClass("shop.Checkout").static.total(5000)


def status(app, patch):
    before = [list(loader.classes) for loader in app.vm.loaders]
    report = android.check_patch(app, patch)
    assert [list(loader.classes) for loader in app.vm.loaders] == before
    assert list(report) == ["shop.Discount"]
    return report["shop.Discount"].status


def test_a_patch_put_first_in_a_new_vm_fixes_the_bug(app, home):
    assert total(app) == BUGGY
    with android.VM(java_home=home) as restarted:
        app = android.PathClassLoader("app.apk", restarted.boot)
        patch = android.DexClassLoader("patch.dex", None, None, restarted.boot)
        assert status(app, patch) == "effective"
        app.pathList.dexElements[:0] = patch.pathList.dexElements
        assert total(app) == FIXED


def test_a_loaded_class_stays(app, patch, files):
    assert total(app) == BUGGY
    assert status(app, patch) == "already loaded"
    app.pathList.dexElements = patch.pathList.dexElements + app.pathList.dexElements
    assert total(app) == BUGGY
    assert app.explain("shop.Discount").source == str(files / "app.apk")
    app.pathList.dexElements.clear()
    assert total(app) == BUGGY


def test_a_dex_belongs_to_the_first_loader_that_defines_from_it(app, patch, files):
    patch.loadClass("shop.Discount")
    assert status(app, patch) == "owned by another loader"
    app.pathList.dexElements.insert(0, patch.pathList.dexElements[0])
    with pytest.raises(cl.InternalError) as caught:
        app.loadClass("shop.Discount")
    assert str(caught.value) == f"Attempt to register dex file {files}/patch.dex with multiple class loaders"
    with pytest.raises(cl.InternalError):
        total(app)


def test_a_split_package_loses_access(patch):
    with pytest.raises(cl.IllegalAccessError, match="Discount"):
        total(android.PathClassLoader("app.apk", patch))


def test_a_parent_hides_a_patch(app, patch):
    child = android.PathClassLoader("screen.dex", app)
    assert status(child, patch) == "hidden by a parent"
    child.pathList.dexElements[:0] = patch.pathList.dexElements
    assert child.loadClass("shop.Discount").loader is app


def test_a_patch_breaks_callers(app):
    assert status(app, "broken.dex") == "breaks callers"
    (finding,) = android.check_patch(app, "broken.dex")["shop.Discount"].findings
    assert (finding.error, finding.class_name) == ("NoSuchMethodError", "shop.Checkout")
    app.pathList.dexElements[:0] = android.PathClassLoader("broken.dex", None).pathList.dexElements
    with pytest.raises(cl.NoSuchMethodError):
        total(app)


def test_a_new_loader_is_swapped_in(app, vm):
    assert total(app) == BUGGY
    swapped = android.DelegateLastClassLoader("patch.dex:app.apk", app)
    assert android.check_patch(app, swapped).ok
    assert total(swapped) == FIXED
    assert swapped.loadClass("java.sql.Date") is vm.boot.loadClass("java.sql.Date")
    steps = [(step.loader, step.outcome) for step in swapped.explain("a.Gone").steps]
    assert [loader for loader, outcome in steps if outcome == "missed"] == [vm.boot, swapped, vm.boot, app]
    with pytest.raises(cl.ClassNotFoundException, match=r"patch\.dex"):
        swapped.loadClass("a.Gone")


def test_the_list_is_live(app, patch, files):
    elements = app.pathList.dexElements
    elements += patch.pathList.dexElements
    assert app.explain("shop.Discount").shadowed == [str(files / "patch.dex")]
    elements.reverse()
    assert app.explain("shop.Discount").source == str(files / "patch.dex")
    with pytest.raises(TypeError, match="Element"):
        elements.append("app.apk")
    del elements[1]
    assert app.classpath == [str(files / "patch.dex")]
    assert not app.explain("shop.Checkout").found
    assert app.getResource("assets/name.txt") is None
    app.addDexPath("app.apk")
    assert total(app) == FIXED


def test_a_miss_names_the_path_and_what_could_not_be_opened(vm, files):
    with pytest.warns(cl.ClassPathWarning) as warned:
        loader = android.PathClassLoader(f"app.apk:bad.dex:gone.apk:patch.dex:{files}", "/libs", vm.boot)
    assert len(warned) == 2
    elements = f'zip file "{files}/app.apk", dex file "{files}/patch.dex", directory "{files}"'
    path = f"DexPathList[[{elements}],nativeLibraryDirectories=[/libs]]"
    assert str(loader) == f"dalvik.system.PathClassLoader[{path}]"
    with pytest.raises(cl.ClassNotFoundException) as caught:
        loader.loadClass("a.Gone")
    assert str(caught.value) == f'Didn\'t find class "a.Gone" on path: {path}'
    (failure,) = pickle.loads(pickle.dumps(caught.value)).suppressed
    assert isinstance(failure, OSError)
    assert "bad.dex" in str(failure)
    with pytest.raises(cl.ClassNotFoundException) as wrapped:
        cl.forName("a.Gone", loader=loader)
    assert (str(wrapped.value), str(wrapped.value.__cause__)) == ("a.Gone", str(caught.value))


def test_without_android_jar(vm):
    loader = android.PathClassLoader("screen.dex", vm.boot)
    assert loader.explain("ui.Screen").loader is loader
    assert loader.pathList.dexElements[0].dexFile.names == ["ui.Screen"]
    with pytest.raises(cl.ClassNotFoundException, match=r'Didn\'t find class "ui\.Screen"') as caught:
        loader.loadClass("ui.Screen")
    (reason,) = caught.value.suppressed
    assert (type(reason), str(reason)) == (
        cl.NoClassDefFoundError,
        "Failed resolution of: Landroid/app/Activity;",
    )
    assert "boot_classpath=" in "".join(caught.value.__notes__)
    loader.addDexPath("framework.dex")
    with pytest.raises(cl.ClassNotFoundException, match=r"^ui\.Screen\n"):
        loader.loadClass("ui.Screen")


@pytest.mark.parametrize("framework", ["android.jar", "framework.dex"])
def test_a_boot_classpath(home, files, framework):
    with android.VM(files / framework, java_home=home) as vm:
        loader = android.PathClassLoader(files / "screen.dex", None)
        assert cl.check(loader).findings == []
        screen = loader.loadClass("ui.Screen")
        assert screen.superclass.loader is vm.boot is android.BootClassLoader.getInstance()
        assert isinstance(vm.boot, android.BootClassLoader)
        assert screen.new().id() == 7


@pytest.mark.parametrize("threads", [1, 3])
def test_load_all_takes_the_first_copy_in_an_apk(vm, files, threads):
    result = android.PathClassLoader("multi.apk", vm.boot).load_all(link=True, threads=threads)
    assert list(result.errors) == ["ui.Screen"]
    assert {name: cls.source for name, cls in result.classes.items()} == {
        "shop.Discount": f"{files}/multi.apk!classes2.dex",
        "shop.Checkout": f"{files}/multi.apk!classes3.dex",
    }


def test_in_memory(vm, files):
    buffers = [(files / name).read_bytes() for name in ("patch.dex", "app.dex")]
    loader = android.InMemoryDexClassLoader(buffers, vm.boot)
    (element,) = loader.pathList.dexElements
    assert str(element).startswith('dex file "InMemoryDexFile[cookie=[')
    assert total(loader) == FIXED
    assert total(android.InMemoryDexClassLoader(bytearray(buffers[1]), None)) == BUGGY
    with pytest.raises(cl.UnsupportedOperationException):
        loader.defineClass("shop.Checkout", buffers[1])


def test_load_class_binary_name(vm):
    dex = android.PathClassLoader("multi.apk", None).pathList.dexElements[0].dexFile
    loader, suppressed = android.PathClassLoader("", None), []
    assert dex.loadClassBinaryName("shop.Checkout", loader, suppressed).loader is loader
    assert dex.loadClassBinaryName("a.Gone", loader, suppressed) is None
    assert dex.loadClassBinaryName("ui.Screen", loader, suppressed) is None
    assert [type(error) for error in suppressed] == [cl.NoClassDefFoundError]


def test_resources_follow_the_class_order(app):
    def names(loader):
        return [resource.read() for resource in loader.getResources("assets/name.txt")]

    assert names(android.PathClassLoader("multi.apk", app)) == [b"app", b"multi"]
    assert names(android.DelegateLastClassLoader("multi.apk", app)) == [b"multi", b"app"]
    assert names(android.DelegateLastClassLoader("multi.apk", None, app, False)) == [b"multi"]
    assert app.getResource("shop/Checkout.class") is None


def test_class_files_are_resources_only(vm):
    with pytest.warns(cl.ClassPathWarning):
        loader = android.PathClassLoader("android.jar", None)
    assert loader.getResource("android/app/Activity.class") is not None
    assert not loader.explain("android.app.Activity").found
    assert not loader.load_all().errors


def test_find_library(vm, files, tmp_path):
    (tmp_path / "libplain.so").touch()
    loader = android.PathClassLoader("app.apk", f"{tmp_path}:app.apk!/lib/x86", vm.boot)
    assert loader.findLibrary("plain") == f"{tmp_path}/libplain.so"
    assert loader.findLibrary("stored") == f"{files}/app.apk!/lib/x86/libstored.so"
    assert loader.findLibrary("packed") is None
    assert android.PathClassLoader("patch.dex", loader).findLibrary("plain") is None


def test_unloading_frees_a_dex_for_another_loader(vm, app):
    plugin = android.PathClassLoader("patch.dex", vm.boot)
    plugin.loadClass("shop.Discount")
    elements, alive = list(plugin.pathList.dexElements), weakref.ref(plugin)
    del plugin
    gc.collect()
    vm.gc()
    assert alive() is None
    app.pathList.dexElements[:0] = elements
    assert total(app) == FIXED


@pytest.mark.parametrize("late", [False, True])
def test_check_sees_what_the_loader_would_use(app, late):
    if late:
        app.loadClass("shop.Discount")
    app.pathList.dexElements[:0] = android.PathClassLoader("broken.dex", None).pathList.dexElements
    errors = [finding.error for finding in cl.check(app).findings if finding.severity == "error"]
    assert errors == ([] if late else ["NoSuchMethodError"])
    assert list(app.classes) == ["shop.Discount"] * late


@pytest.mark.usefixtures("vm")
@pytest.mark.parametrize(
    ("words", "code", "text"),
    [
        ("load --link app.apk", 0, "2 classes loaded and linked"),
        ("load -cp multi.apk", 1, "--android-jar"),
        ("load multi.apk --android-jar android.jar", 0, "3 classes loaded"),
        ("load bad.dex", 2, "bad.dex"),
        ("which shop.Discount -cp multi.apk", 0, "multi.apk!classes2.dex"),
        ("which shop.Discount -cp app.apk --child-first patch.dex", 0, "comes from child-first-1"),
        ("show patch.dex", 0, "div-int"),
        ("show shop.Discount -cp multi.apk", 0, "div-int"),
        ("check app.apk", 0, ""),
        ("check broken.dex app.apk", 1, "NoSuchMethodError"),
        ("check screen.dex", 1, "--android-jar"),
        ("check screen.dex --android-jar android.jar", 0, ""),
        ("run -cp patch.dex:app.apk shop.Checkout", 0, f"{FIXED}\n"),
    ],
)
def test_commands(words, code, text, home, capsys):
    assert main(["--java-home", str(home), *words.split()]) == code
    assert text in "".join(capsys.readouterr())


@pytest.mark.usefixtures("vm")
def test_show_as_json(capsys):
    assert main(["show", "--format", "json", "patch.dex"]) == 0
    assert [cls["name"] for cls in json.loads(capsys.readouterr().out)["classes"]] == ["shop.Discount"]


def test_a_path_list_finds_classes_and_libraries_by_hand(vm):
    with pytest.warns(cl.ClassPathWarning, match="bad.dex"):
        loader = android.PathClassLoader("bad.dex:multi.apk", vm.boot)
    suppressed = []
    assert loader.pathList.findClass("shop.Gone", suppressed) is None
    assert ["bad.dex" in str(error) for error in suppressed] == [True]
    assert loader.pathList.findClass("shop.Discount").source.endswith("classes2.dex")
    assert loader.findLibrary("stored") is None
    loader.addNativePath(["bad.dex!/lib", "multi.apk!/lib/x86", "multi.apk!/lib/x86"])
    assert len(loader.pathList.nativeLibraryDirectories) == 2
    assert loader.findLibrary("stored").endswith("multi.apk!/lib/x86/libstored.so")


def test_a_jar_of_dex_is_known_by_its_contents(files, tmp_path, capsys):
    jar = cl.write_jar(tmp_path / "app.jar", {"classes.dex": (files / "app.dex").read_bytes()})
    assert main(["which", "shop.Checkout", "-cp", str(jar)]) == 0
    assert "comes from dex" in capsys.readouterr().out
