"""Baselines: the findings that are known already, named so that rebuilds and upgrades do not rename them."""

import json
import os
import re
from collections.abc import Iterable

from .._disk import read_file
from .findings import KNOWN, SEVERITIES, Finding

VERSION = 1
_MAX_SIZE = 256 << 20
_FORMAT = "classloader-baseline"
_FIELDS = ("error", "class_name", "method", "target", "target_descriptor")
# Compilers number lambdas, accessors and anonymous classes: lambda$run$0, A$1, run$lambda-0, fn__123.
_SERIAL = re.compile(r"(\$|\$lambda-|__)\d+")

type Known = dict[tuple[str, ...], int]  # each identity's gravest severity, as an index


def _identity(values: Iterable[str | None]) -> tuple[str, ...]:
    return tuple(_SERIAL.sub(r"\1", value) if value else "" for value in values)


def _identity_of(finding: Finding) -> tuple[str, ...]:
    return _identity(getattr(finding, field) for field in _FIELDS)


def dumps(findings: Iterable[Finding]) -> str:
    """The errors and warnings, sorted and one a line, so that the file diffs well."""
    rows = sorted({(*_identity_of(one), one._judged) for one in findings if one._judged != "info"})
    lines = ",".join(f"\n{json.dumps(dict(zip((*_FIELDS, 'severity'), row, strict=True)))}" for row in rows)
    return f'{{"format": "{_FORMAT}", "version": {VERSION}, "findings": [{lines}\n]}}\n'


def load(path: str | os.PathLike[str]) -> Known:
    """Reads a baseline, or a JSON report. Raises OSError, LimitError or ValueError, naming the file."""
    path = os.path.expanduser(path)
    data = read_file(path, _MAX_SIZE)
    try:
        document = json.loads(data)  # From bytes, it takes a byte order mark and UTF-16.
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path} is not a baseline: it is not JSON ({error})") from None
    if not isinstance(document, dict) or document.get("format") not in (_FORMAT, "classloader-report"):
        raise ValueError(f"{path} is not a baseline: make one with Report.save")
    if not isinstance(document.get("version"), int):
        raise ValueError(f"{path} is a damaged baseline: its version must be a number, without quotes")
    if document["version"] != VERSION:
        raise ValueError(
            f"{path} is a baseline of version {document['version']}, and this classloader reads "
            f"version {VERSION}: upgrade classloader, or save the baseline again"
        )
    known: Known = {}
    try:
        for row in document["findings"]:
            identity = _identity([row[field] for field in _FIELDS])
            rank = SEVERITIES.index(row.get("demoted_from") or row["severity"])
            known[identity] = min(rank, known.get(identity, rank))
    except KeyError, TypeError, ValueError:
        fields = ", ".join(_FIELDS)
        raise ValueError(
            f"{path} is a damaged baseline: each finding needs {fields} and a severity"
        ) from None
    return known


def demote(findings: Iterable[Finding], known: Known) -> None:
    """Makes known findings info, unless they have become graver than they were."""
    for finding in findings:
        if finding.severity != "info":
            rank = SEVERITIES.index(finding.severity)
            if known.get(_identity_of(finding), len(SEVERITIES)) <= rank:
                finding.severity, finding.reason = "info", KNOWN
