"""A report as JSON. docs/check.md describes the document."""

import json

from .baseline import VERSION
from .findings import Finding
lazy from .report import Report

_ATTRIBUTES = (
    *("severity", "reason", "error", "message", "notes", "class_name", "method", "descriptor", "line"),
    *("source", "loader", "target", "target_descriptor", "target_source", "found_in", "cause", "fix"),
)


def _finding(finding: Finding) -> dict[str, object]:
    row = {name: getattr(finding, name) for name in _ATTRIBUTES}
    row["demoted_from"] = finding._judged if finding.known else None
    row["path"] = [frame._asdict() for frame in finding.path]
    return row


def to_json(report: Report) -> str:
    """The text of `Report.to_json`. It is ASCII, so that any name survives any terminal."""
    setting = report._setting
    document = {
        "format": "classloader-report",
        "version": VERSION,
        "ok": report.ok,
        "layout": setting.layout,
        "java_version": setting.java_version,
        "counts": report.counts,
        "sources": [
            {"source": source, "classes": classes, "failed": failed}
            | {key: getattr(setting.artifact(source), key) for key in ("group", "name", "version")}
            for source, (classes, failed) in setting.sources.items()
        ],
        "causes": [
            {key: getattr(cause, key) for key in ("kind", "severity", "fix", "sources")}
            | {"title": cause, "count": len(cause.findings)}
            for cause in report.causes
        ],
        "findings": list(map(_finding, report.findings)),
        "duplicates": [one._asdict() | {"identical": one.identical} for one in report.duplicates],
    }
    return json.dumps(document)
