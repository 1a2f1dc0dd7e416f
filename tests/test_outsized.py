"""What Python reads by itself is refused, or passed over, before it can fill memory."""

import os
import tracemalloc
import zlib
from functools import cache

import pytest

import classloader as cl
from classloader.cli import main
from support.samples import plain
from support.zips import Item, write_zip

pytestmark = pytest.mark.usefixtures("java_vm", "capped")

KEY = bytes(range(32))
SIZE = 100 << 20
CLASS = Item("p/A.class", plain("p.A")["p.A"])


@cache
def zeros():
    deflater = zlib.compressobj(wbits=-15)
    return b"".join([*(deflater.compress(bytes(1 << 20)) for _ in range(SIZE >> 20)), deflater.flush()])


def bomb(name):
    return Item(name, packed=zeros(), size=SIZE)


@pytest.fixture
def capped(tmp_path, monkeypatch):
    """Python's own allocations must stay below the size of one inflated entry."""
    monkeypatch.chdir(tmp_path)
    tracemalloc.start()
    yield
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < SIZE


def sparse(path, size):
    with open(path, "wb") as file:
        file.truncate(size)
    return path


def padded_zip(path, *items):
    """With enough in front of it that the core's limit on the ratio of sizes lets it by."""
    data = write_zip(path, *items).read_bytes()
    with open(sparse(path, SIZE // 2), "ab") as file:
        file.write(data)
    return path


def test_a_jar_that_inflates_too_far(tmp_path):
    jar = cl.write_jar("a.jar", plain("p.A"))
    reloader = cl.Reloader(jar)
    padded_zip(tmp_path / jar, CLASS, *(bomb(f"{number}.txt") for number in range(42)))
    assert not reloader.refresh()
    assert isinstance(reloader.last_error, cl.LimitError)
    assert "a.jar is larger than the limit of 4 GiB" in str(reloader.last_error)


def test_an_encrypted_jar_is_inflated_only_as_it_is_used(tmp_path):
    jar = write_zip(tmp_path / "a.jar", CLASS, bomb("a.txt"), bomb("b.txt"))
    assert cl.EncryptedClassLoader(cl.encrypt(jar, "a.enc", KEY), KEY).loadClass("p.A")


def large_files(root):
    for number in range(6):
        sparse(root / f"{number}.txt", 200 << 20)


def deep_folders(root):
    (root / "/".join("d" * 300)).mkdir(parents=True)


def doubled_links(root):
    for number in range(40):
        (root / str(number)).mkdir()
        for name in "ab":
            (root / str(number) / name).symlink_to(f"../{number + 1}")


@pytest.mark.parametrize(
    ("fill", "cause"),
    [(large_files, "limit of 1 GiB"), (deep_folders, "256 deep"), (doubled_links, "over 256 ways")],
)
def test_a_directory_without_end(tmp_path, fill, cause):
    (root := tmp_path / "out").mkdir()
    fill(root)
    with pytest.warns(cl.ClassPathWarning, match=cause):
        cl.Reloader(root)
    with pytest.raises(cl.LimitError, match=cause):
        cl.encrypt(root, "a.enc", KEY)


def test_a_file_past_every_limit(capsys):
    huge = sparse("huge.jar", 2 << 30)
    for use in (
        lambda: cl.encrypt(huge, "a.enc", KEY),
        lambda: cl.EncryptedClassLoader(huge, KEY),
        lambda: cl.check(plain("p.A"), baseline=huge),
    ):
        with pytest.raises(cl.LimitError, match=r"huge\.jar is larger than the limit"):
            use()
    with pytest.warns(cl.ClassPathWarning, match="limit of 1 GiB"):
        cl.Reloader(huge)
    jar = str(cl.write_jar("a.jar", plain("p.A")))
    for words in (["load", f"@{huge}"], ["check", jar, "--baseline", huge]):
        assert main(words) == 2
        assert "huge.jar is larger than the limit" in capsys.readouterr().err


def test_a_baseline_that_nests_too_deep(tmp_path):
    (tmp_path / "deep.json").write_text("[" * 1_000_000)
    with pytest.raises(ValueError, match=r"deep\.json is not a baseline"):
        cl.check(plain("p.A"), baseline="deep.json")


def test_an_argument_file_of_too_many_words(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("classloader.cli.argfile._MOST_PIECES", 1000)
    (tmp_path / "words").write_text("a " * 501)
    assert main(["load", "@words"]) == 2
    assert "more than 1,000 words" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("items", "cause"),
    [
        (lambda: [Item("BOOT-INF/classes/a"), *(bomb(f"L{n}.class") for n in range(3))], "the launcher of"),
        (lambda: [bomb("META-INF/services/java.lang.Runnable")], "service files, .* limit of 16 MiB"),
        (lambda: [Item("META-INF/services/java.lang.Runnable", b"a\n" * 100_001)], "100000 providers"),
    ],
    ids=["launcher", "service file", "providers"],
)
def test_what_check_must_read(tmp_path, items, cause):
    with pytest.raises(cl.LimitError, match=cause):
        cl.check(padded_zip(tmp_path / "a.jar", CLASS, *items()))


def test_what_check_need_not_read(tmp_path):
    items = [bomb("META-INF/maven/g/a/pom.properties"), bomb("BOOT-INF/classpath.idx")]
    assert cl.check(write_zip(tmp_path / "a.jar", CLASS, items[0])).ok
    own = Item(f"BOOT-INF/classes/{CLASS.name}", CLASS.data)
    assert cl.check(write_zip(tmp_path / "b.jar", own, items[1])).ok


def test_names_that_lead_out_of_an_archive(tmp_path):
    (inside := tmp_path / "inside").mkdir()
    cl.write_jar("outside.jar", {"p.Broken": b""})
    names = ["../escaped.txt", f"{tmp_path}/escaped.txt", "BOOT-INF/lib/../../../outside.jar"]
    empty = cl.write_jar(inside / "empty.jar", {}).read_bytes()
    own = Item(f"BOOT-INF/classes/{CLASS.name}", CLASS.data)
    jar = write_zip(inside / "a.jar", own, *(Item(name, empty) for name in names))
    assert cl.check(jar).ok
    for loader in (cl.Reloader(jar), cl.EncryptedClassLoader(cl.encrypt(jar, inside / "a.enc", KEY), KEY)):
        assert loader.getResource("../outside.jar") is None
    assert sorted(os.listdir()) == ["inside", "outside.jar"]
