"""Reads and writes the files that Python handles itself, within limits."""

import os
import stat
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
lazy from pathlib import Path
lazy from typing import BinaryIO

from ._errors import LimitError
from ._text import size_in_words
lazy from ._classpath import StrPath

#: The most of one jar or directory that is held in memory.
MAX_COPY_SIZE = 1 << 30
_MOST_DEPTH = _MOST_ROUTES = 256


def check_size(what: StrPath, size: int, limit: int) -> None:
    """Raises LimitError if `size` is past `limit`."""
    if size > limit:
        raise LimitError(f"{what} is larger than the limit of {size_in_words(limit)}")


def read_file(path: StrPath, limit: int) -> bytes:
    """The contents of a file or a pipe. Raises LimitError past `limit` bytes."""
    with open(path, "rb") as file:
        size = os.fstat(file.fileno()).st_size
        check_size(path, size, limit)
        data = file.read(size + 1)
        if len(data) > size:  # A pipe has no size, and a file may grow.
            data += file.read(limit - size)
    check_size(path, len(data), limit)
    return data


def files_to_copy(root: StrPath) -> dict[str, os.stat_result]:
    """The regular files under a directory, by resource name. Follows links, but not round a loop."""
    routes: Counter[tuple[int, int]] = Counter()

    def walk(prefix: str, above: list[tuple[int, int]]) -> Iterator[tuple[str, os.stat_result]]:
        if len(above) > _MOST_DEPTH:
            raise LimitError(f"{root} has folders more than {_MOST_DEPTH} deep")
        for name, status in _listing(os.path.join(root, prefix)):
            if stat.S_ISREG(status.st_mode):
                yield prefix + name, status
            elif stat.S_ISDIR(status.st_mode) and (folder := (status.st_dev, status.st_ino)) not in above:
                routes[folder] += 1
                if routes[folder] > _MOST_ROUTES:
                    raise LimitError(f"the links in {root} lead to one folder in over {_MOST_ROUTES} ways")
                yield from walk(f"{prefix}{name}/", [*above, folder])

    top = os.stat(root)
    files = dict(walk("", [(top.st_dev, top.st_ino)]))
    check_size(root, sum(status.st_size for status in files.values()), MAX_COPY_SIZE)
    return files


def _listing(folder: str) -> Iterator[tuple[str, os.stat_result]]:
    """Sorted, and without broken links or what a build removes meanwhile."""
    try:
        names = sorted(os.listdir(folder))
    except FileNotFoundError, NotADirectoryError:
        return
    for name in names:
        path = os.path.join(folder, name)
        try:
            yield name, os.stat(path)
        except OSError as error:
            if not isinstance(error, FileNotFoundError | NotADirectoryError) and not os.path.islink(path):
                raise


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A new file that takes the place of `path` if the block ends well, so that no reader sees a part."""
    partial = path.with_name(f".{os.urandom(8).hex()}.partial")
    try:
        with open(partial, "xb") as file:
            yield file
        partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        if partial.exists():
            partial.unlink()
