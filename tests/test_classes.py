"""What a Class tells, and its life cycle."""

import pytest

import classloader as cl
from support.samples import extending, plain, unverifiable, with_code

SOURCE = """
package shop;
public interface Priced { long price(); }
public abstract class Item implements Priced { long id; byte flag; }
@Deprecated
public class Book extends Item implements Cloneable {
    public static final int PAGES = 320;
    public static final String TITLE = "Dune \\ud800";
    public static final double WEIGHT = 0.5;
    public static final boolean NEW = true;
    static int sold = 7;
    static Object shelf = new Object();
    int stock;
    public long price() { return Math.max(id, 1L); }
    public long price(int copies) { return copies * price(); }
}
"""


@pytest.fixture(scope="module")
def compiled():
    return cl.compile(SOURCE)


@pytest.fixture
def book(java_vm, compiled, tmp_path):
    return cl.URLClassLoader(cl.write_jar(tmp_path / "shop.jar", compiled)).loadClass("shop.Book")


def test_data(book, tmp_path):
    assert (book.name, book.package, book.module) == ("shop.Book", "shop", None)
    assert str(book.source) == str(tmp_path / "shop.jar")
    assert book.superclass is book.loader.loadClass("shop.Item")
    assert [interface.name for interface in book.interfaces] == ["java.lang.Cloneable"]
    assert [field.name for field in book.fields] == [
        "PAGES",
        "TITLE",
        "WEIGHT",
        "NEW",
        "sold",
        "shelf",
        "stock",
    ]
    assert [method.name for method in book.methods] == ["<init>", "price", "price", "<clinit>"]
    assert "Deprecated" in str(book.annotations)
    assert book.classfile.name == "shop.Book"
    assert book.state == "loaded"
    assert "shop.Book" in repr(book)


def test_jdk_classes(find_jdk):
    with cl.VM(java_home=find_jdk(17).home) as vm:
        date = vm.app.loadClass("java.sql.Date")
        assert (date.module, date.source) == ("java.sql", "jrt:/java.sql")
        assert vm.app.loadClass("java.lang.Object").superclass is None


def test_each_phase_runs_the_earlier_ones(book):
    book.verify()
    assert book.state is cl.State.VERIFIED
    book.link()
    assert (book.state, book.superclass.state, f"{book.state}") == ("linked",) * 3
    assert list(cl.State) == ["loaded", "verified", "linked", "initializing", "initialized", "erroneous"]


def test_a_failed_link_fails_again(java_vm):
    cls = cl.URLClassLoader(unverifiable("p.A")).loadClass("p.A")
    for step in (cls.verify, cls.link, cls.link, cls.resolve):
        with pytest.raises(cl.VerifyError):
            step()
    assert cls.state == "loaded"


def test_statics_are_prepared_and_not_initialized(book):
    with pytest.raises(Exception, match="link"):
        _ = book.field("PAGES").value
    book.link()
    values = [field.value for field in book.fields if field.is_static]
    assert values == [320, "Dune \ud800", 0.5, True, 0, None]
    assert values[3] is True


def test_fields_do_not_overlap(book):
    book.link()
    sizes = {"J": 8, "I": 4, "B": 1}
    fields = [book.field(name) for name in ("id", "flag", "stock")]
    used = [byte for field in fields for byte in range(field.offset, field.offset + sizes[field.descriptor])]
    assert len(set(used)) == 13
    assert max(used) < book.instance_size
    assert all(field.offset % sizes[field.descriptor] == 0 for field in fields)


def test_finding_members(book):
    assert book.method("price", "(I)J").descriptor == "(I)J"
    assert book.method("hashCode").owner.name == "java.lang.Object"
    assert book.field("id", "J").owner is book.superclass
    with pytest.raises(cl.NoSuchFieldError, match="id"):
        book.field("id", "I")
    with pytest.raises(cl.NoSuchMethodError, match="cost"):
        book.method("cost")
    with pytest.raises(Exception, match=r"\(I\)J"):
        book.method("price")


def test_assignability(book):
    priced, anything = map(book.loader.loadClass, ("shop.Priced", "java.lang.Object"))
    assert priced.is_assignable_from(book)
    assert anything.is_assignable_from(priced)
    assert not book.is_assignable_from(priced)
    books, items = (cl.forName(f"[Lshop.{name};", False, book.loader) for name in ("Book", "Item"))
    assert (items.is_assignable_from(books), books.is_assignable_from(items)) == (True, False)
    with pytest.raises(TypeError):
        book.is_assignable_from("shop.Book")


def test_references_have_targets(book):
    book.resolve()
    [call] = [reference for reference in book.references if reference.name == "max"]
    assert (call.kind, call.class_name, call.method, call.error) == (
        "invokestatic",
        "java.lang.Math",
        "price()J",
        None,
    )
    assert call.target == book.loader.loadClass("java.lang.Math").method("max", "(JJ)J")
    assert str(call) == "invokestatic java.lang.Math.max:(JJ)J"


def test_references_resolve_lazily_and_failures_are_remembered(java_vm):
    loader = cl.URLClassLoader(with_code("p.A", "ldc class p/Gone\npop\ngetstatic p/A none I\npop\nreturn"))
    cls = loader.loadClass("p.A")
    cls.link()
    errors = [(reference.offset, type(reference.error)) for reference in cls.references if reference.error]
    assert errors == [(0, cl.NoClassDefFoundError), (3, cl.NoSuchFieldError)]
    loader.addURL(plain("p.Gone"))
    with pytest.raises(cl.NoClassDefFoundError, match="p/Gone"):
        cls.resolve()


def test_a_failed_load_is_tried_again(java_vm):
    loader = cl.URLClassLoader(extending("p.B", "p.A"))
    with pytest.raises(cl.NoClassDefFoundError):
        loader.loadClass("p.B")
    loader.addURL(plain("p.A"))
    assert loader.loadClass("p.B").superclass.name == "p.A"


@pytest.mark.parametrize("name", ["p.Größe", "p.\U0001d49c", "p.a b"])
def test_names_beyond_ascii(java_vm, tmp_path, name):
    loader = cl.URLClassLoader(cl.write_jar(tmp_path / "a.jar", plain(name)))
    assert [cls.name for cls in loader.load_all(link=True).classes.values()] == [name]
    assert loader.loadClass(name) is loader.classes[name]


@pytest.mark.parametrize("kind", [cl.Class, cl.Field, cl.Method])
def test_only_the_vm_makes_these(kind):
    with pytest.raises(TypeError):
        kind()
