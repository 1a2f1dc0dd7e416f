"""Reads `@file` as the `java` launcher does."""

import os
import re

from .._disk import read_file
from .._errors import LimitError

_MOST_BYTES, _MOST_PIECES = 64 << 20, 1_000_000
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
        data = read_file(path, _MOST_BYTES)
    except OSError as error:
        raise OSError(f"cannot read the argument file {path}: {error.strerror}") from None
    except LimitError as error:
        raise ValueError(f"the argument file {error}") from None
    if b"\0" in data:
        raise ValueError(f"the argument file {path} holds NUL bytes: save it as UTF-8 text, not as UTF-16")
    arguments: list[list[str]] = [[]]
    for number, piece in enumerate(_PIECE.finditer(os.fsdecode(data).removeprefix("\ufeff"))):
        if number == _MOST_PIECES:
            raise ValueError(f"the argument file {path} has more than {_MOST_PIECES:,} words and gaps")
        if piece["gap"]:
            arguments.append([])
        elif piece["quote"]:
            arguments[-1].append(_ESCAPE.sub(lambda match: _ESCAPED.get(match[1], match[1]), piece["body"]))
        else:
            arguments[-1].append(piece[0])
    return ["".join(pieces) for pieces in arguments if pieces]
