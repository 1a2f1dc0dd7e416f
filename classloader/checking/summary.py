"""A report as text, and the wording that the page shares with it."""

from collections import Counter
from collections.abc import Iterator

from .._text import abridged, count, printable
from .findings import Cause, Finding, Setting, place
lazy from .report import Report

_SCREEN = 34  # lines
_WIDTH = 300  # a longer line loses its middle, unless all detail is asked for
_MOST_FRAMES = 4
_MOST_BRIEFS = 8
_MOST_OVERLAPS = 2
_MOST_OTHERS = 3
_FEW_CAUSES = 2  # with more, there is room for only one finding of each


def scope(report: Report) -> str:
    """What was checked."""
    setting = report._setting
    classes = count(sum(total for total, _ in setting.sources.values()), "class")
    sources = count(len(setting.sources), "source")
    return f"Checked {classes} in {sources} ({setting.layout}) on JDK {setting.java_version}"


def verdict(report: Report) -> str:
    """The outcome, with the number of findings and causes."""
    errors, warnings, infos = report.counts.values()
    causes = count(sum(cause.severity == "error" for cause in report.causes), "cause")
    outcome = f"FAILED: {count(errors, 'error')} from {causes}" if errors else "OK: no errors"
    return f"{outcome}, {count(warnings, 'warning')}, {infos:,} info"


def tally(cause: Cause) -> str:
    """How many findings a cause has, and how many of them are as grave as it is."""
    severity = cause.severity
    gravest = sum(finding.severity == severity for finding in cause.findings)
    rest = len(cause.findings) - gravest
    return count(gravest, "finding" if severity == "info" else severity) + (f", {rest:,} lesser" * bool(rest))


def frames(finding: Finding, setting: Setting) -> list[str]:
    """The call path as a stack trace has it: the failing place first."""
    calls = [(place(*frame[:3]), frame.source) for frame in reversed(finding.path)]
    if not calls or finding.path[-1].class_name != finding.class_name:
        calls.insert(0, (finding.place, finding.source))
    return [f"at {call} ({setting.label(source)})" if source else f"at {call}" for call, source in calls]


def overlaps(report: Report) -> list[str]:
    """A sentence for each pair of sources with classes in common, those that differ most first."""
    shared = Counter((copy.winner, copy.source) for copy in report._copies)
    differing = Counter((copy.winner, copy.source) for copy in report._copies if not copy.identical)
    label = report._setting.label
    return [
        f"{label(pair[0])} shadows {count(shared[pair], 'class')} of {label(pair[1])}, "
        + (f"{differing[pair]:,} differing" if differing[pair] else "identical")
        for pair in sorted(shared, key=lambda pair: (-differing[pair], -shared[pair]))
    ]


def _heading(cause: Cause) -> str:
    return f"{cause.severity}: {cause} ({tally(cause)})"


def _finding(finding: Finding, setting: Setting, verbose: bool) -> Iterator[str]:
    headline, *rest = finding.message.split("\n")
    remark = f" [{finding.severity}: {finding.reason}]" if finding.reason else ""
    yield f"  {finding.error}: {headline}{remark}"
    calls = frames(finding, setting)
    if verbose:
        yield from (f"    {line}" for line in [*rest, *finding.notes] if line.strip())
    elif len(calls) > _MOST_FRAMES:
        calls[_MOST_FRAMES - 2 : -1] = [f"... {len(calls) - _MOST_FRAMES + 1:,} more calls"]
    yield from (f"    {call}" for call in calls)


def _others(cause: Cause) -> list[str]:
    """A few more of a cause's gravest findings, each with its own target; other kinds of error go first."""
    first, *rest = cause.findings
    by_target = {(one.error, one.target): one for one in reversed(rest) if one.severity == first.severity}
    by_target.pop((first.error, first.target), None)
    varied = list(reversed(by_target.values()))
    kinds = {one.error: one for one in reversed(varied) if one.error != first.error}
    chosen = list(dict.fromkeys([*kinds.values(), *varied[:_MOST_OTHERS]]))[:_MOST_OTHERS]
    return [f"  also {one.error}: {one.target or one.class_name}, at {one.place}" for one in chosen]


def _block(cause: Cause, setting: Setting, verbose: bool, others: bool = False) -> list[str]:
    lines = ["", _heading(cause)]
    for finding in cause.findings if verbose else cause.findings[:1]:
        lines += _finding(finding, setting, verbose)
    if others:
        lines += _others(cause)
    if fix := cause.fix:
        lines.append(f"  fix: {fix}")
    return lines


def _footer(report: Report, verbose: bool) -> list[str]:
    lines = []
    if pairs := overlaps(report):
        shown = pairs if verbose else abridged(pairs, _MOST_OVERLAPS + 1)
        lines += [f"duplicates: {pair}" for pair in shown]
    if verbose:
        label = report._setting.label
        lines += [
            f"  {one.class_name}: {label(one.winner)} wins over {', '.join(map(label, one.shadowed))}"
            + (" (identical)" if one.identical else " (differing)")
            for one in report.duplicates
        ]
    elif reasons := Counter([one.reason for one in report.findings if one.severity == "info" and one.reason]):
        lines.append("info: " + "; ".join(f"{why} ({number:,})" for why, number in reasons.most_common(3)))
    hint = (
        ""
        if verbose or len(report.findings) < 2
        else ". For all of them: --verbose, or summary(verbose=True)"
    )
    return ["", *lines, verdict(report) + hint]


def _top_causes(report: Report, room: int) -> list[str]:
    """As many causes in full as leave room to name some of the others."""
    waiting = [cause for cause in report.causes if cause.severity != "info"]
    lines: list[str] = []
    peers = sum(cause.severity == waiting[0].severity for cause in waiting)
    few = peers <= _FEW_CAUSES
    while waiting:
        block = _block(waiting[0], report._setting, False, few and peers > 0)
        peers -= 1
        reserved = min(max(peers, 0), _MOST_BRIEFS) + 2
        if lines and len(lines) + len(block) + reserved > room:
            break
        lines += block
        del waiting[0]
    if waiting:
        fitting = room - len(lines) - 1
        named = waiting if len(waiting) <= fitting else waiting[: fitting - 1]
        lines += ["", *map(_heading, named)]
        if rest := waiting[len(named) :]:
            errors = sum(cause.severity == "error" for cause in rest)
            lines.append(f"and {len(rest):,} more causes, {errors:,} of them with errors")
    return lines


def _clipped(line: str) -> str:
    return line if len(line) <= _WIDTH else f"{line[: _WIDTH * 2 // 3 - 3]}...{line[-_WIDTH // 3 :]}"


def summary(report: Report, verbose: bool) -> str:
    """The text of `Report.summary`."""
    footer = _footer(report, verbose)
    if verbose:
        body = [line for cause in report.causes for line in _block(cause, report._setting, True)]
    else:
        body = _top_causes(report, _SCREEN - 1 - len(footer))
    lines = map(printable, [scope(report), *body, *footer])
    return "\n".join(lines if verbose else map(_clipped, lines))
