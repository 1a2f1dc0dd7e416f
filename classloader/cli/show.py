"""`classloader show`. It parses and does not load, so it also shows a class that would fail to."""

import os

from .._classpath import class_file
from .._core import ClassFile, parse
from .._errors import ClassFormatError, ClassNotFoundException
from .._help import missing_class_notes
from ..disassembly import as_dict, render
from . import output
from .options import Option, UsageError
from .session import OK, Session

USAGE = "NAME-OR-FILE"
OPTIONS: list[Option] = []


def run(session: Session) -> int:
    name = session.arguments.only_name("class name or class file")
    if name.endswith((".jar", ".war")) and os.path.isfile(name):
        raise UsageError(f"{name} is an archive: use `classloader show -cp {name} CLASS`")
    is_file = name.endswith(".class") or (os.path.exists(name) and not os.path.isdir(name))
    classfile = parse(name) if is_file else _find(session, name)
    if session.json:
        output.write_json(as_dict(classfile))
    else:
        output.write(render(classfile).rstrip("\n").split("\n"))
    return OK


def _find(session: Session, name: str) -> ClassFile:
    loader, file = session.loaders[-1], class_file(name)
    # The copy that loadClass would define, which is not always the first resource of that name.
    source = loader.explain(name.replace("/", ".")).source
    resource = next((copy for copy in loader.getResources(file) if copy.source == source), None)
    if resource is None:
        error = ClassNotFoundException(name)
        error.__notes__ = missing_class_notes(loader, name)
        raise error
    try:
        return parse(resource.read())
    except ClassFormatError as error:
        error.add_note(f"The class file is {file} in {source}")
        raise
