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

from ._archive import ArchiveCopy
from ._classpath import files_of
from ._core import ClassLoader
from ._disk import MAX_COPY_SIZE, check_size, files_to_copy, read_file, replacing
from ._errors import LimitError, SecurityException
from ._jar import pack
from .loaders import URLClassLoader
lazy from ._classpath import Files, StrPath

__all__ = ["EncryptedClassLoader", "encrypt"]

Key = str | bytes | bytearray | memoryview

_HEADER = struct.Struct("8sBB16s12s16s")  # magic, version, derivation, salt, nonce, key check
_MAGIC, _VERSION = b"CLCRYPT\0", 1
_HKDF, _SCRYPT = 1, 2
_TAG_SIZE, _SHORTEST_KEY = 16, 16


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
        try:
            self._add_entries([ArchiveCopy(str(self.path), str(self.path), jar)])
        except (LimitError, OSError) as error:
            raise type(error)(f"the jar in {self.path} is faulty: {error}") from None


def encrypt(jar: StrPath | Files, out: StrPath, key: Key) -> Path:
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
    with replacing(out) as file:
        file.writelines([header, body])
        file.flush()
        os.fsync(file.fileno())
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


def _jar_bytes(jar: StrPath | Files) -> bytes:
    if isinstance(jar, str | os.PathLike):
        path = Path(jar).expanduser()
        if not path.is_dir():
            data = read_file(path, MAX_COPY_SIZE)
            if not zipfile.is_zipfile(io.BytesIO(data)):
                raise ValueError(f"cannot encrypt {path}: it is not a jar, or it is cut short")
            return data
        files = {name: read_file(path / name, MAX_COPY_SIZE) for name in files_to_copy(path)}
    elif hasattr(jar, "items"):
        files = files_of(jar)
    else:
        raise TypeError(f"expected a jar, a directory or a mapping of classes, not {type(jar).__name__}")
    packed = io.BytesIO()
    pack(files, packed)
    check_size("the jar to encrypt", packed.tell(), MAX_COPY_SIZE)
    return packed.getvalue()


def _decrypt(path: Path, secret: bytes) -> bytes:
    def refusal(reason: str) -> SecurityException:
        error = SecurityException(f"cannot decrypt {path}: {reason}")
        error.source = str(path)
        return error

    data = read_file(path, _HEADER.size + MAX_COPY_SIZE + _TAG_SIZE)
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
        return cipher.decrypt(nonce, memoryview(data)[_HEADER.size :], data[: _HEADER.size])
    except InvalidTag:
        raise refusal("the key is right, but the file was changed or cut short") from None
