"""`classloader which`."""

from . import output
from .options import FAILED, OK, Option
from .session import Session

USAGE = "NAME"
OPTIONS: list[Option] = []


def run(session: Session) -> int:
    if len(session.arguments.names) > 1:
        session.take_dex_files()
    name = session.arguments.only_name("class or resource name")
    answer = session.loaders[-1].explain(name)
    if session.json:
        output.write_json(
            {
                "name": name,
                "kind": "resource" if answer.is_resource else "class",
                "found": answer.found,
                "loader": answer.loader.name if answer.loader else None,
                "source": answer.source,
                "steps": [
                    {"loader": step.loader.name, "outcome": step.outcome, "source": step.source}
                    for step in answer.steps
                ],
                "shadowed": [{"loader": copy.loader.name, "source": copy.source} for copy in answer.shadowed],
                "hints": answer.hints,
                "warnings": session.warnings,
            }
        )
    else:
        output.write(str(answer).split("\n"))
    return OK if answer.found else FAILED
