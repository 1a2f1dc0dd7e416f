"""What a failed verification tells a Python caller, and what verification does at its limits."""

import pytest

import classloader as cl
from support.builder import STATIC, ClassBuilder, classes
from support.verification import assert_agreement, library, with_method

pytestmark = pytest.mark.jdks(17)
BOTH_VERIFIERS = pytest.mark.parametrize("version", [49, 52])


@pytest.fixture
def vm(jdk):
    with cl.VM(java_home=jdk.home, classpath=[]) as vm:
        yield vm


def load(vm, test, kind=cl.URLClassLoader):
    return kind(library() | classes(test), vm.app).loadClass("p.Test")


def returning(version, name):
    return with_method(version, f"static f (L{name};)Lq/Base;", "nop; aload_0; areturn")


@BOTH_VERIFIERS
def test_an_error_names_the_place_and_both_types(vm, version):
    with pytest.raises(cl.VerifyError) as caught:
        load(vm, returning(version, "q/Stranger")).verify()
    error = caught.value
    assert (error.class_name, error.method, error.offset) == ("p.Test", "f(Lq/Stranger;)Lq/Base;", 2)
    assert error.target == "q.Stranger"
    assert "q.Stranger is used where q.Base is expected" in error.__notes__


@BOTH_VERIFIERS
@pytest.mark.parametrize("ahead", [False, True])
def test_a_missing_class_says_what_needed_it(vm, version, ahead):
    cls = load(vm, returning(version, "q/Missing"))
    with pytest.raises(cl.NoClassDefFoundError, match="q/Missing") as caught:
        if ahead:
            raise cls.loader.load_all(link=True, threads=2).errors["p.Test"]
        cls.verify()
    assert (
        "q.Missing was needed to verify p.Test.f(Lq/Missing;)Lq/Base;, at offset 2" in caught.value.__notes__
    )


@pytest.mark.parametrize("version", [49, 50, 52])
def test_a_loaders_exception_passes_through_and_is_not_remembered(vm, version):
    failures = [KeyError("once")]

    class Flaky(cl.URLClassLoader):
        def findClass(self, name):
            if name == "q.Cousin" and failures:
                raise failures.pop()
            return super().findClass(name)

    cls = load(vm, returning(version, "q/Cousin"), Flaky)
    with pytest.raises(KeyError, match="once"):
        cls.verify()
    cls.verify()
    assert cls.state == "verified"


@BOTH_VERIFIERS
def test_a_loader_may_verify_the_class_that_is_being_verified(vm, version):
    states = []

    class Meddling(cl.URLClassLoader):
        def findClass(self, name):
            found = super().findClass(name)
            if name == "q.Cousin":
                self.findLoadedClass("p.Test").link()
                states.append(self.findLoadedClass("p.Test").state)
            return found

    cls = load(vm, returning(version, "q/Cousin"), Meddling)
    cls.verify()
    assert [*states, cls.state] == ["linked", "linked"]


@BOTH_VERIFIERS
def test_the_largest_ordinary_methods_are_within_the_limits(version, referee, ours):
    """64 KB of code in which 500 locals stay live across 400 try blocks."""
    frame = "frame " + "int " * 500
    code = "".join(f"iconst_0\nwide istore {i}\n" for i in range(500))
    for i in range(400):
        code += f"start{i}: " + "iload_0\niload_1\niadd\nistore_2\n" * 35 + f"end{i}: goto next{i}\n"
        code += f"handler{i}: {frame} | java/lang/Throwable\npop\nnext{i}: {frame}\n"
        code += f"catch start{i} end{i} handler{i}\n"
    test = ClassBuilder("p/Test", version=version).method("f", "()V", STATIC, code + "return", max_locals=500)
    assert assert_agreement({"large": test}, referee, ours) == {"large": None}
