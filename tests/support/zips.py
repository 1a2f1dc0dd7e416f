"""Writes ZIP files field by field, so that a test can make one that no tool would."""

import struct
import zlib
from dataclasses import dataclass

STORED, DEFLATED = 0, 8
SATURATED = 0xFFFFFFFF


@dataclass
class Item:
    """An entry. `extra`, `comment`, `flags`, `crc` and `size` are what the central directory says."""

    name: str | bytes
    data: bytes = b""
    method: int = DEFLATED
    extra: bytes = b""
    comment: bytes = b""
    flags: int = 0x800
    crc: int | None = None
    size: int | None = None
    packed: bytes | None = None  # Stands in for the compressed data.
    signature: bytes = b"PK\3\4"
    zip64: bool = False  # Moves the sizes and the offset into a zip64 field.


def extra_field(tag, body):
    return struct.pack("<HH", tag, len(body)) + body


def manifest(text, name="META-INF/MANIFEST.MF"):
    return Item(name, text.encode() if isinstance(text, str) else text)


def _records(item, offset):
    name = item.name.encode() if isinstance(item.name, str) else item.name
    packed = item.packed
    if packed is None:
        packed = zlib.compress(item.data, wbits=-15) if item.method == DEFLATED else item.data
    crc = zlib.crc32(item.data) if item.crc is None else item.crc
    size, packed_size, extra = len(item.data) if item.size is None else item.size, len(packed), item.extra
    shared = struct.pack("<5HI", 20, item.flags, item.method, 0, 0x21, crc)
    local = item.signature + shared + struct.pack("<IIHH", packed_size, size, len(name), 0) + name + packed
    if item.zip64:
        extra = extra_field(1, struct.pack("<3Q", size, packed_size, offset)) + extra
        size = packed_size = offset = SATURATED
    sizes = struct.pack(
        "<II5HII", packed_size, size, len(name), len(extra), len(item.comment), 0, 0, 0, offset
    )
    return local, b"PK\1\2\x14\0" + shared + sizes + name + extra + item.comment


def zip_bytes(*items, prefix=b"", adjusted=False, zip64=False, count=None, comment=b""):
    """`adjusted` makes offsets count from the start of `prefix`. `count` is the end record's."""
    body, directory = bytearray(), bytearray()
    base = len(prefix) if adjusted else 0
    for item in items:
        local, central = _records(item, base + len(body))
        body += local
        directory += central
    count = len(items) if count is None else count
    size, offset, end = len(directory), base + len(body), b""
    if zip64:
        end = b"PK\6\6" + struct.pack("<QHHII4Q", 44, 45, 45, 0, 0, count, count, size, offset)
        end += b"PK\6\7" + struct.pack("<IQI", 0, offset + size, 1)
        count, size, offset = 0xFFFF, SATURATED, SATURATED
    end += b"PK\5\6" + struct.pack("<4HIIH", 0, 0, count & 0xFFFF, count & 0xFFFF, size, offset, len(comment))
    return prefix + body + directory + end + comment


def write_zip(path, *items, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(zip_bytes(*items, **options))
    return path


def class_item(builder, folder="", **fields):
    return Item(f"{folder}{builder.name}.class", bytes(builder), **fields)
