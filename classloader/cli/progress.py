"""The progress bar, which only a terminal gets."""

import sys
lazy from collections.abc import Callable

lazy from rich.console import Console
lazy from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn


class ProgressBar:
    """Its `with` block gets the `progress` argument of `load_all`: None, unless standard error is a tty."""

    def __enter__(self) -> Callable[[str, int, int], None] | None:
        self._display = None
        if not sys.stderr.isatty():
            return None
        columns = TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn()
        display = Progress(*columns, console=Console(stderr=True), transient=True, auto_refresh=False)
        task = display.add_task("open", total=None)
        self._display = display
        display.start()
        return lambda phase, done, total: display.update(
            task, description=phase, completed=done, total=total, refresh=True
        )

    def __exit__(self, *exception: object) -> None:
        if self._display:
            self._display.stop()
