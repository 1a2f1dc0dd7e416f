"""Reads `@file` as the `java` launcher does."""

import os
import re

_MOST_BYTES = 64 << 20
_PIECE = re.compile(
    r"""(?P<gap> [ \t\f\r\n]+ | \#[^\r\n]* )
      | (?P<quote> ["'] )  # It ends with its line, unless a backslash continues that.
        (?P<body> (?: \\[\r\n][ \t\f\r\n]* | \\. | (?!(?P=quote))[^\r\n] )*+ ) (?P=quote)?
      | [^ \t\f\r\n"'\#]+""",
    re.VERBOSE,
)
_ESCAPE = re.compile(r"\\(?:[\r\n][ \t\f\r\n]*|(.))")
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t", "f": "\f", None: ""}


def read_arguments(path: str) -> list[str]:
    """The arguments in a file. One that starts with `@` is taken as it is."""
    try:
        with open(path, "rb") as file:
            data = file.read(_MOST_BYTES + 1)
    except OSError as error:
        raise OSError(f"cannot read the argument file {path}: {error.strerror}") from None
    if len(data) > _MOST_BYTES:
        raise ValueError(f"the argument file {path} is larger than {_MOST_BYTES >> 20} MB")
    if b"\0" in data:
        raise ValueError(f"the argument file {path} holds NUL bytes: save it as UTF-8 text, not as UTF-16")
    arguments: list[list[str]] = [[]]
    for piece in _PIECE.finditer(os.fsdecode(data).removeprefix("\ufeff")):
        if piece["gap"]:
            arguments.append([])
        elif piece["quote"]:
            arguments[-1].append(_ESCAPE.sub(lambda match: _ESCAPED.get(match[1], match[1]), piece["body"]))
        else:
            arguments[-1].append(piece[0])
    return ["".join(pieces) for pieces in arguments if pieces]
