"""Writes DEX files whose classes share their code and annotations, as no compiler's would."""

import struct
import zlib

RETURN_VOID = b"\x0e\0"


def uleb(value):
    return bytes([value & 127 | 128]) + uleb(value >> 7) if value > 127 else bytes([value])


def code_item(instructions, registers=1):
    return struct.pack("<4HII", registers, 0, 0, 0, 0, len(instructions) // 2) + instructions


def shared_dex(classes=1, methods=1, code=None, value=None, name_length=6):
    """Classes C00000 and so on, with static methods m00000()V and so on that all have the one `code`.

    `value` is an encoded_value, the only element of an annotation that every class has.
    """
    types = [*(f"LC{n:05};" for n in range(classes)), "Ljava/lang/Object;", "V"]
    strings = types + [f"m{n:05}".ljust(name_length, "x") for n in range(methods)]
    counts = [len(strings), len(types), 1, 0, classes * methods, classes]
    sections, out = [(0, 1, 0)], bytearray(0x70)

    def section(kind, items, alignment=4):
        offsets = []
        for item in items:
            out.extend(bytes(-len(out) % alignment))
            offsets.append(len(out))
            out.extend(item)
        sections.extend([(kind, len(offsets), offsets[0])] if offsets else [])
        return offsets or [0]

    sizes = zip(counts, (4, 4, 12, 8, 8, 32), strict=True)
    tables = [section(kind, [bytes(size)] * count)[0] for kind, (count, size) in enumerate(sizes, 1)]
    data_start = len(out)
    [body] = section(0x2001, [code or code_item(RETURN_VOID)])
    texts = section(0x2002, [uleb(len(text)) + text.encode() + b"\0" for text in strings], 1)
    public_static = b"\x09" + uleb(body)
    head, rest = b"\0\0" + uleb(methods) + b"\0", public_static + (b"\1" + public_static) * (methods - 1)
    members = section(0x2000, [head + uleb(n * methods) + rest for n in range(classes)], 1)
    directory = 0
    if value:
        [annotation] = section(0x2004, [b"\1\0\1" + uleb(len(types)) + value], 1)
        [annotations] = section(0x1003, [struct.pack("<II", 1, annotation)])
        [directory] = section(0x2006, [struct.pack("<4I", annotations, 0, 0, 0)])
    [map_offset] = section(0x1000, [struct.pack("<I", len(sections) + 1)])
    out += b"".join(struct.pack("<3I", *entry) for entry in sections)

    void = len(types) - 1
    ids = [struct.pack(f"<{len(texts) + len(types) + 3}I", *texts, *range(len(types)), void, void, 0)]
    ids += [struct.pack("<HHI", n, 0, len(types) + m) for n in range(classes) for m in range(methods)]
    ids += [struct.pack("<4IiIII", n, 1, classes, 0, -1, directory, members[n], 0) for n in range(classes)]
    out[0x70:data_start] = b"".join(ids)
    places = [number for pair in zip(counts, tables, strict=True) for number in pair]
    out[32:0x70] = struct.pack(
        "<20I", len(out), 0x70, 0x12345678, 0, 0, map_offset, *places, len(out) - data_start, data_start
    )
    out[:12] = b"dex\n035\0" + struct.pack("<I", zlib.adler32(out[12:]))
    return bytes(out)
