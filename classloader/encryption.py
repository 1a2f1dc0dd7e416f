"""Encrypted jars. docs/encryption.md defines the format; every later release must read version 1."""

import hmac
import io
import os
import struct
import unicodedata
import zipfile
from pathlib import Path
from types import EllipsisType

lazy from cryptography.exceptions import InvalidTag
lazy from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from ._classpath import files_of
from ._core import ClassLoader, open_memfd
from ._errors import LimitError, SecurityException
from ._snapshot import Copied, Files, read_archive, walk
from .loaders import URLClassLoader
lazy from . import _classpath
lazy from ._classpath import StrPath

__all__ = ["EncryptedClassLoader", "encrypt"]

Key = str | bytes | bytearray | memoryview

_HEADER = struct.Struct("8sBB16s12s16s")  # magic, version, derivation, salt, nonce, key check
_MAGIC, _VERSION = b"CLCRYPT\0", 1
_HKDF, _SCRYPT = 1, 2
_TAG_SIZE, _SHORTEST_KEY = 16, 16
_MAX_JAR_SIZE = 1 << 30


class EncryptedClassLoader(URLClassLoader):
    """Asks its parent, then searches an archive that `encrypt` wrote.

    The whole archive is authenticated here: a wrong key or a changed byte raises SecurityException.
    """

    def __init__(
        self,
        path: StrPath,
        key: Key,
        parent: ClassLoader | EllipsisType | None = ...,
        *,
        name: str | None = None,
    ) -> None:
        self.path = Path(path).expanduser().absolute()
        jar = _decrypt(self.path, _secret(key))
        super().__init__(None, parent, name=name)
        self._add_entries([Copied(_unpack(jar, self.path, self.vm.java_home), str(self.path))])


def encrypt(jar: StrPath | _classpath.Files, out: StrPath, key: Key) -> Path:
    """Encrypts a jar, a directory or a mapping of classes to the file `out`, and returns its path.

    `key` is a passphrase, or 16 or more random bytes. A reader sees the old file or the whole new one.
    """
    secret = _secret(key)
    derivation = _SCRYPT if isinstance(key, str) or len(secret) < _SHORTEST_KEY else _HKDF
    salt, nonce = os.urandom(16), os.urandom(12)
    cipher, check = _derive(secret, derivation, salt)
    header = _HEADER.pack(_MAGIC, _VERSION, derivation, salt, nonce, check)
    body = cipher.encrypt(nonce, _jar_bytes(jar), header)
    out = Path(out).expanduser()
    partial = out.with_name(f".{os.urandom(8).hex()}.partial")
    try:
        with open(partial, "xb") as file:
            file.writelines([header, body])
            file.flush()
            os.fsync(file.fileno())
        partial.replace(out)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(out)) from None
    finally:
        if partial.exists():
            partial.unlink()
    return out


def _secret(key: Key) -> bytes:
    if not isinstance(key, Key):
        raise TypeError(f"a key is bytes or a passphrase, not {type(key).__name__}")
    if not key:
        raise ValueError("the key is empty")
    return unicodedata.normalize("NFC", key).encode() if isinstance(key, str) else bytes(key)


def _derive(secret: bytes, derivation: int, salt: bytes) -> tuple[AESGCM, bytes]:
    """The cipher, and the value that tells a wrong key from a damaged file."""
    try:
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM
        from cryptography.hazmat.primitives.hashes import SHA256
        from cryptography.hazmat.primitives.kdf.hkdf import HKDF
        from cryptography.hazmat.primitives.kdf.scrypt import Scrypt
    except ImportError as error:
        raise ImportError(
            "encrypted classes need the cryptography package: pip install 'classloader[encryption]'",
            name="cryptography",
        ) from error
    if derivation == _SCRYPT:
        derived = Scrypt(salt, 48, n=1 << 17, r=8, p=1).derive(secret)
    else:
        derived = HKDF(SHA256(), 48, salt, b"classloader archive 1").derive(secret)
    return AESGCM(derived[:32]), derived[32:]


def _read(path: Path, limit: int) -> bytes:
    if path.stat().st_size > limit:
        raise LimitError(f"{path} is too large: an encrypted jar holds at most 1 GiB")
    return path.read_bytes()


def _jar_bytes(jar: StrPath | _classpath.Files) -> bytes:
    if isinstance(jar, str | os.PathLike):
        path = Path(jar).expanduser()
        if not path.is_dir():
            data = _read(path, _MAX_JAR_SIZE)
            if not zipfile.is_zipfile(io.BytesIO(data)):
                raise ValueError(f"cannot encrypt {path}: it is not a jar, or it is cut short")
            return data
        files = {name: _read(Path(entry), _MAX_JAR_SIZE) for name, entry in walk(str(path))}
    elif hasattr(jar, "items"):
        files = files_of(jar)
    else:
        raise TypeError(f"expected a jar, a directory or a mapping of classes, not {type(jar).__name__}")
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    if packed.tell() > _MAX_JAR_SIZE:
        raise LimitError("there is too much to encrypt: an encrypted jar holds at most 1 GiB")
    return packed.getvalue()


def _decrypt(path: Path, secret: bytes) -> bytes:
    def refusal(reason: str) -> SecurityException:
        error = SecurityException(f"cannot decrypt {path}: {reason}")
        error.source = str(path)
        return error

    data = _read(path, _HEADER.size + _MAX_JAR_SIZE + _TAG_SIZE)
    if not data.startswith(_MAGIC):
        raise refusal("classloader.encrypt did not write it, or its header was changed")
    if len(data) < _HEADER.size + _TAG_SIZE:
        raise refusal("it is cut short")
    _, version, derivation, salt, nonce, check = _HEADER.unpack_from(data)
    if version != _VERSION:
        raise refusal(f"its format is version {version}: it needs a later classloader, or was changed")
    if derivation not in (_HKDF, _SCRYPT):
        raise refusal("its header was changed")
    cipher, expected = _derive(secret, derivation, salt)
    if not hmac.compare_digest(check, expected):
        raise refusal("the key is wrong, or the file's header was changed")

    try:
        return cipher.decrypt(nonce, data[_HEADER.size :], data[: _HEADER.size])
    except InvalidTag:
        raise refusal("the key is right, but the file was changed or cut short") from None


def _unpack(jar: bytes, path: Path, java_home: str) -> Files:
    """The archive reader takes a path, so the jar is lent to it as a file that exists only in memory."""
    with open(open_memfd(), "wb") as file:
        file.write(jar)
        file.flush()
        lent = f"/proc/self/fd/{file.fileno()}"
        source = read_archive(lent, java_home)
    if source.error:
        raise type(source.error)(f"the jar in {path} is faulty: {str(source.error).replace(lent, 'it')}")
    return source.files
