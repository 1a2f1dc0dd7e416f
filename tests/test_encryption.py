"""encrypt and EncryptedClassLoader."""

import base64
import os
import sys

import pytest

import classloader as cl
from support.samples import extending, plain, write_tree

pytestmark = pytest.mark.usefixtures("java_vm")

KEY = bytes(range(32))
FILES = plain("p.Secret") | {"p/note.txt": "confidential"}

# FILES, as the first release wrote them. Never regenerate these: users hold such archives.
VERSION_1 = {
    KEY: """
Q0xDUllQVAABAXP59DUH5DmgnEELwX4S0ZlVeG93DbehdFAEzJCKl3Uyy5KUIz8ki/a5G9I7XatL
hQAGVnci5/ZqSiAlyMHwz0qgPV4rJn0O/6CbQYu+IXgXj6WY/b1T5+ZyRABfYHgq0OseCnxxO07T
pr65hzIWKFTR1EXYLVvEOc+eY6nFCjDPKHTLARvXadsOjKhXjtSvUOzwlH8/Fp2WFb5Q0J9CFoOv
uIODQlmE7HgB1urQAGizJSbFd9dF7wy0mAxXT9Ghi9PgmbWQ5K/DIbYp0tIc66EPv3MwLI5MTaJL
Zk9yMlDvbSXCFmXtE7dyFpx/6iEXhjb9VtUbp6IsbBP2k3JaNOX2I8jlFu+HKeaLof/IBB1tkueo
qVlz5KCSUEHgef2skS1k5D1gccocECNmuXZNzC9xvXvvpkjO9MP8aM0L8MUz7hcWtp3a0kcVUrA9
1cCUpYdy2KBTWzRspDQx+N1+j9o=
""",
    "caf\u00e9": """
Q0xDUllQVAABAmIR2OlbWwubK98pw4hFlGaJHB69PTbMtc2KnGFMQ33vYdPrvC+2aM7lF268ub62
l66YeaKzMc65skFmyW+J8BilDHKJqQ77GciEuLEaEcf8SnPoU2zRld/BAx7r9a7WC4NIj1RSWara
ur1aiwW3kyNBtq1gS6NVj91U7ZdcaHrTx2JF3zUZq90Fm2plUZkoDcz9FXnOqHCQ/qL1d3/SNtDr
Ft+SLnEwqRYx9nYCcToH9Uo5paavlcnTDufKTrutoHmfOX1YPH308nMeCbI8TPI7PvpXFpf4ccSj
FXewm1HIt1FfP5733noz5r1YTctIOIq/0PumXWbFtHg+YhD4oElDknBtwlzyuXnCJFcNmTtR3Sfr
m0Xl8gD+OLau6y4uwbq/FJdDN0QaRK7iF1xk/z12TIN0DLNnDjPMYYdnAdFjVZkJjsomGa/AixIn
LtKlbnAqTcVzSloKnMa7D2Rb720=
""",
}


def assert_holds_files(loader):
    assert loader.loadClass("p.Secret").loader is loader
    assert loader.getResource("p/note.txt").read() == b"confidential"


@pytest.mark.parametrize("key", VERSION_1, ids=["key", "passphrase"])
def test_version_1_stays_readable(tmp_path, key):
    (tmp_path / "a.enc").write_bytes(base64.b64decode(VERSION_1[key]))
    assert_holds_files(cl.EncryptedClassLoader(tmp_path / "a.enc", key))


def test_each_kind_of_input_and_nothing_plain_on_disk(tmp_path):
    tree = write_tree(tmp_path / "tree", plain("p.Secret"))
    (tree / "p/note.txt").write_text("confidential")
    out = tmp_path / "out/a.enc"
    out.parent.mkdir()
    for given in (FILES, tree, cl.write_jar(tmp_path / "a.jar", FILES)):
        assert_holds_files(cl.EncryptedClassLoader(cl.encrypt(given, out, KEY), KEY))
        assert os.listdir(out.parent) == ["a.enc"]
        assert b"Secret" not in out.read_bytes()


def test_a_passphrase_is_normalized_and_a_wrong_one_refused(tmp_path):
    out = cl.encrypt(FILES, tmp_path / "a.enc", "caf\u00e9")
    assert_holds_files(cl.EncryptedClassLoader(out, "cafe\u0301"))
    with pytest.raises(cl.SecurityException, match=r"a\.enc: the key is wrong"):
        cl.EncryptedClassLoader(out, "cafe")


def test_every_changed_byte_and_every_cut_is_refused(tmp_path):
    out = cl.encrypt(FILES, tmp_path / "a.enc", KEY)
    whole = out.read_bytes()
    for at in range(len(whole)):
        for data in (whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :], whole[:at], whole + b"\0"):
            out.write_bytes(data)
            with pytest.raises(cl.SecurityException, match=r"cannot decrypt .*a\.enc"):
                cl.EncryptedClassLoader(out, KEY)


def test_load_all_and_check(tmp_path):
    out = cl.encrypt(FILES | extending("p.Orphan", "p.Gone"), tmp_path / "a.enc", KEY)
    loader = cl.EncryptedClassLoader(out, KEY)
    assert [(f.class_name, f.error) for f in cl.check(loader).findings] == [
        ("p.Orphan", "NoClassDefFoundError")
    ]
    result = loader.load_all(link=True)
    assert (list(result.classes), list(result.errors)) == (["p.Secret"], ["p.Orphan"])


def test_a_multi_release_jar_follows_the_loading_jdk(tmp_path, jdk):
    files = {"a.txt": "base", "META-INF/versions/21/a.txt": "new"}
    jar = cl.write_jar(tmp_path / "a.jar", files, {"Multi-Release": True})
    with cl.VM(java_home=jdk.home) as vm:
        loader = cl.EncryptedClassLoader(cl.encrypt(jar, tmp_path / "a.enc", KEY), KEY)
        assert loader.getResource("a.txt").read() == (b"new" if vm.java_version >= 21 else b"base")


def test_a_failure_leaves_the_old_output(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    out = cl.encrypt(FILES, tmp_path / "a.enc", KEY)
    before = out.read_bytes()
    with pytest.raises(ValueError, match="not a jar"):
        cl.encrypt(out, out, KEY)
    with pytest.raises(ValueError, match="empty"):
        cl.encrypt(FILES, out, "")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"a\.enc"):
        cl.encrypt(FILES, out, KEY)
    assert (out.read_bytes(), os.listdir(tmp_path)) == (before, ["a.enc"])


def test_without_cryptography(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "cryptography.hazmat.primitives.ciphers.aead", None)
    with pytest.raises(ImportError, match=r"classloader\[encryption\]"):
        cl.encrypt(FILES, tmp_path / "a.enc", KEY)
