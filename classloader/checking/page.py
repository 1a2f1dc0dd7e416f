"""A report as HTML: no script and no other file."""

from collections.abc import Sequence

from .._html import AMBER, GREEN, GREY, RED, escape
from .._text import count
from .findings import Cause, Finding, Setting
from .summary import frames, overlaps, scope, tally, verdict
lazy from .report import Report

_COLOURS = {"error": RED, "warning": AMBER, "info": GREY, "ok": GREEN}
_CODE = "font:12px/1.5 ui-monospace,monospace"
_OPEN_CAUSES = 5
_MOST_IN_PAGE, _MOST_IN_NOTEBOOK = 100, 10  # findings of one cause
_MOST_DUPLICATES = 2000


def _details(summary: str, body: str, severity: str = "info", is_open: bool = False) -> str:
    colour, state = _COLOURS[severity], ' open=""' if is_open else ""
    return (
        f'<details{state} style="margin:8px 0;padding:6px 12px;'
        f'border-left:4px solid {colour};background:{colour}14">'
        f'<summary style="cursor:pointer">{summary}</summary>{body}</details>'
    )


def _lines(lines: Sequence[str]) -> str:
    return f'<div style="{_CODE};margin-left:20px">{"<br/>".join(map(escape, lines))}</div>'


def _finding(finding: Finding, setting: Setting) -> str:
    headline, *rest = finding.message.split("\n")
    remark = f" <i>({finding.severity}: {escape(finding.reason)})</i>" if finding.reason else ""
    spares = [f"a copy that would serve is in {source}" for source in finding.found_in]
    detail = [line for line in [*rest, *finding.notes, *frames(finding, setting), *spares] if line.strip()]
    return (
        f'<div style="margin:8px 0"><div style="{_CODE}"><b>{escape(finding.error)}</b>: '
        f"{escape(headline)}{remark}</div>{_lines(detail)}</div>"
    )


def _cause(cause: Cause, setting: Setting, most: int, is_open: bool) -> str:
    first, *others = (_finding(finding, setting) for finding in cause.findings[:most])
    body = (f"<p><b>Fix:</b> {escape(fix)}</p>" if (fix := cause.fix) else "") + first
    if len(cause.findings) > most:
        others.append(f"<p>and {len(cause.findings) - most:,} more, which the JSON report lists</p>")
    if others:
        body += f"<details><summary>{len(cause.findings) - 1:,} more</summary>{''.join(others)}</details>"
    badge = f'<b style="color:{_COLOURS[cause.severity]}">{cause.severity}</b>'
    return _details(f"{badge} <b>{escape(cause)}</b> ({tally(cause)})", body, cause.severity, is_open)


def _duplicates(report: Report, most: int) -> str:
    label, duplicates = report._setting.label, report.duplicates
    lines = [
        f"{one.class_name}: {label(one.winner)} wins, {'identical' if one.identical else 'differing'}"
        for one in duplicates[:most]
    ]
    if len(duplicates) > most:
        lines.append(f"and {len(duplicates) - most:,} more, which the JSON report lists")
    pairs = "".join(f"<li>{escape(pair)}</li>" for pair in overlaps(report))
    return _details(count(len(duplicates), "duplicate class"), f"<ul>{pairs}</ul>{_lines(lines)}")


def fragment(report: Report, most: int = _MOST_IN_NOTEBOOK) -> str:
    """The report as one element, with at most `most` findings of each cause."""
    setting = report._setting
    grave = [cause for cause in report.causes if cause.severity != "info"]
    parts = [_cause(cause, setting, most, index < _OPEN_CAUSES) for index, cause in enumerate(grave)]
    if quiet := [_cause(cause, setting, most // 5, False) for cause in report.causes[len(grave) :]]:
        parts.append(_details(f"{count(len(quiet), 'cause')} with only info", "".join(quiet)))
    if report.duplicates:
        parts.append(_duplicates(report, most * _MOST_DUPLICATES // _MOST_IN_PAGE))
    sources = [f"{source}: {count(total, 'class')}" for source, (total, _) in setting.sources.items()]
    parts.append(_details(count(len(sources), "source"), _lines(sources)))
    return (
        '<div style="font:14px/1.5 system-ui,sans-serif;overflow-wrap:anywhere;text-align:left">'
        f'<h2 style="margin:0;color:{_COLOURS["ok" if report.ok else "error"]}">{verdict(report)}</h2>'
        f"<p>{escape(scope(report))}</p>{''.join(parts)}</div>"
    )


def page(report: Report) -> str:
    """The text of `Report.to_html`."""
    return (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8"/>'
        '<meta name="viewport" content="width=device-width,initial-scale=1"/>'
        '<meta name="color-scheme" content="light dark"/>'
        f"<title>classloader check: {verdict(report)}</title></head>"
        f'<body style="max-width:1100px;margin:24px auto;padding:0 16px">{fragment(report, _MOST_IN_PAGE)}'
        "</body></html>\n"
    )
