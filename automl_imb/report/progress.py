"""Live progress on standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from automl_imb.nested.loop import Progress

LINE_SECONDS = 5


@contextmanager
def progress_display(verbose: bool | str) -> Iterator[Callable[[Progress], None]]:
    """A bar on a terminal, and elsewhere a line every few seconds."""
    terminal = sys.stderr is not None and sys.stderr.isatty()
    if not (terminal if verbose == "auto" else verbose):
        yield lambda _: None
    elif terminal:
        from rich import progress
        from rich.console import Console

        columns = progress.BarColumn(20), progress.TextColumn("{task.description}", markup=False)
        with progress.Progress(
            *columns, console=Console(stderr=True), transient=True, redirect_stdout=False, auto_refresh=False
        ) as bar:
            task = bar.add_task("reading the data", total=None)
            bar.refresh()
            yield lambda now: bar.update(task, total=1, completed=_share(now), description=_line(now), refresh=True)
    else:
        due = 1.0

        def show(now: Progress) -> None:
            nonlocal due
            if now.elapsed >= due:
                due = now.elapsed + LINE_SECONDS
                print(_line(now), file=sys.stderr, flush=True)

        yield show


def _share(now: Progress) -> float:
    return max(now.elapsed / now.budget if now.budget else 0, now.trials / now.max_trials if now.max_trials else 0)


def _line(now: Progress) -> str:
    clock = f"{now.elapsed:.0f} s" + (f" of {now.budget:g}" if now.budget else "")
    return f"{clock}, trial {now.trials}" + (f", best inner score {now.score:.3f} ({now.leader})" if now.leader else "")
