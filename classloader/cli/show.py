"""`classloader show`. It parses and does not load, so it also shows a class that would fail to."""

import os
from typing import Any

from .._classpath import class_file
from .._core import ClassFile, parse
from .._errors import ClassFormatError, ClassNotFoundException
from .._formats import holds_dex
from .._help import missing_class_notes
from ..disassembly import as_dict, dex_as_dict, render, render_dex
from . import output
from .options import OK, Option, UsageError
from .session import Session
lazy from .. import android

USAGE = "NAME-OR-FILE"
OPTIONS: list[Option] = []


def run(session: Session) -> int:
    if len(session.arguments.names) > 1:
        session.take_dex_files()
    name = session.arguments.only_name("class name or class file")
    if holds_dex(name):
        return _show_dex(session, [cls for file in android.parse(name) for cls in file.classes], True)
    if name.endswith((".jar", ".war")) and os.path.isfile(name):
        raise UsageError(f"{name} is an archive: use `classloader show -cp {name} CLASS`")
    is_file = name.endswith(".class") or (os.path.exists(name) and not os.path.isdir(name))
    if not is_file and (cls := _find_in_dex(session, name.replace("/", "."))) is not None:
        return _show_dex(session, [cls], False)
    classfile = parse(name) if is_file else _find(session, name)
    if session.json:
        output.write_json(as_dict(classfile))
    else:
        output.write(render(classfile).rstrip("\n").split("\n"))
    return OK


def _show_dex(session: Session, classes: list[Any], whole_file: bool) -> int:
    if session.json:
        output.write_json(
            {"classes": list(map(dex_as_dict, classes))} if whole_file else dex_as_dict(classes[0])
        )
    else:
        output.write("\n\n".join(render_dex(cls).rstrip("\n") for cls in classes).split("\n"))
    return OK


def _find_in_dex(session: Session, name: str) -> Any:
    """The class that loadClass would define, if that is in a DEX file."""
    answer = session.loaders[-1].explain(name)
    loader: Any = answer.loader
    if hasattr(loader, "pathList"):
        elements = loader.pathList.dexElements
    else:
        elements = getattr(session.loaders[-1].vm, "_framework", [])
    files = (file for element in elements for file in element.files)
    return next((file.find(name) for file in files if file.location == answer.source), None)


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
