"""`classloader check`."""

import os
lazy import re

from .._classpath import expand, refuse
from .._errors import LimitError
from ..checking.layouts import lay_out
from ..checking.report import Report, audit
from ..checking.subject import Readable, Subject, chain_subject, entered_at
from . import output
from .options import FAILED, OK, Option, UsageError
from .progress import ProgressBar
from .session import Session

USAGE = "[APPLICATION]"
FORMATS = ("text", "json", "html")
OPTIONS = [
    Option("--entry", "CLASSES", "start from these classes only (default: the application's own)"),
    Option("--baseline", "FILE", "accept the findings that this file holds"),
    Option("--save-baseline", "FILE", "write the findings to a file, for --baseline"),
    Option("--verbose -v", None, "show every finding"),
]


def run(session: Session) -> int:
    arguments = session.arguments
    try:
        report = _report(session)
    except LimitError as error:  # No verdict was reached, which status 1 would claim.
        raise ValueError(str(error)) from None
    session.results.append(report)
    if session.json:
        print(report.to_json().rstrip("\n"))
    elif arguments.value("--format") == "html":
        print(report.to_html().encode("ascii", "xmlcharrefreplace").decode())
    else:
        output.write(report.summary(verbose=arguments.has("--verbose")).rstrip("\n").split("\n"))
    if (path := arguments.value("--save-baseline")) is not None:
        report.save(path)
    return OK if report.ok else FAILED


def _report(session: Session) -> Report:
    subject = _subject(session)
    with Readable(subject.loader), ProgressBar() as bar:
        subject = entered_at(subject, session.listed("--entry"))
        return audit(subject, session.arguments.value("--baseline"), bar)


def _subject(session: Session) -> Subject:
    if not session.arguments.names:
        return chain_subject(session.loaders[-1], "class path")
    for name in session.arguments.names:
        if not os.path.exists(name) and re.fullmatch(r"(\w+\.)*[A-Z][\w$]*[a-z][\w$]*", name):
            raise UsageError(f"there is no file {name}: to start from a class, use --entry {name}")
    application = expand(session.arguments.names, missing=refuse)
    provided = expand(session.arguments.value("-cp"), missing=refuse)
    subject = lay_out(application, provided, session.vm_options())
    session.start_at(subject.loader)
    if not session.children:
        return subject
    # No launcher says which classes of a child are used.
    below = chain_subject(session.loaders[-1], subject.layout)
    own_sources = list(dict.fromkeys(subject.own_sources + below.own_sources))
    return below._replace(
        own_classes=subject.own_classes, own_sources=own_sources, launch_faults=subject.launch_faults
    )
