"""`classloader check`."""

import sys

from .._classpath import expand, refuse
from ..checking.layouts import lay_out
from ..checking.report import audit
from ..checking.subject import Subject, chain_subject, entered_at, readable
from . import output
from .options import FAILED, OK, Option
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
    subject = _subject(session)
    with readable(subject.loader):
        subject = entered_at(subject, session.listed("--entry"))
        if sys.stderr.isatty():
            with output.ProgressBar() as bar:
                report = audit(subject, arguments.value("--baseline"), bar)
        else:
            report = audit(subject, arguments.value("--baseline"))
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


def _subject(session: Session) -> Subject:
    if not session.arguments.names:
        return chain_subject(session.loaders[-1], "class path")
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
