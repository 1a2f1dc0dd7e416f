"""Wording that the terminal, the notebook and exception notes share."""

#: By descriptor.
PRIMITIVES = {
    "Z": "boolean", "B": "byte", "C": "char", "S": "short", "I": "int", "F": "float", "J": "long",
    "D": "double", "V": "void",
}  # fmt: skip


def printable(text: str) -> str:
    """`text` on one line, with whatever a terminal would obey or could not encode shown as an escape."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def count(number: int, noun: str) -> str:
    """As in "1 class" and "1,200 classes"."""
    return f"{number:,} {noun}{'' if number == 1 else 'es' if noun.endswith('s') else 's'}"


def size_in_words(size: int) -> str:
    """A limit of 1 MiB or more, rounded down."""
    return f"{size >> 30} GiB" if size >> 30 else f"{size >> 20} MiB"


def abridged(items: list[str], limit: int) -> list[str]:
    """At most `limit` items, the last of which says how many were left out."""
    return items if len(items) <= limit else [*items[: limit - 1], f"and {len(items) - limit + 1:,} more"]


def columns(rows: list[tuple[str, ...]] | list[tuple[str, str]], alignments: str) -> str:
    """A table in plain text. `alignments` has "<" or ">" for each column."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(
        "  ".join(map("{:{}{}}".format, row, alignments, widths, strict=True)).rstrip() for row in cells
    )


def binary_name(internal: str) -> str:
    """A class's name as Java spells it. A hidden class's has a slash where the VM keeps a dot."""
    return internal.translate({ord("/"): ".", ord("."): "/"})


def encoding_mark(data: bytes) -> str | None:
    """What to say of a file that starts with a byte-order mark, which Java takes as text."""
    if data.startswith(b"\xef\xbb\xbf"):
        return "starts with a byte-order mark: save it as UTF-8 without one"
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        return "is UTF-16: save it as UTF-8 without a byte-order mark"
    return None
