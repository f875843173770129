"""What a command says on standard error while it works."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from principals.progress import is_heard, reporting_to
from trustsim.cli.terminal import harmless


@contextmanager
def progress_bar() -> Iterator[None]:
    """Show the warnings of the work inside and, on a terminal, its progress and announcements."""
    console = Console(stderr=True)
    columns = (TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn())
    bar = Progress(
        *columns, TimeRemainingColumn(), console=console, transient=True,
        disable=not console.is_terminal, redirect_stdout=False,
    )  # fmt: skip
    task = bar.add_task("Starting", total=None)

    def show(description: str, done: float, whole: float) -> None:
        description = harmless(description).plain
        if description != bar.tasks[0].description or done < bar.tasks[0].completed:
            bar.reset(task)
        bar.update(task, description=description, completed=done, total=whole)

    class Handler(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            if is_heard():  # The cells of a sweep are not.
                console.print(harmless(record.getMessage()), style="dim", soft_wrap=True)

    logger, handler = logging.getLogger("trustsim"), Handler()
    logger.setLevel(logging.INFO if console.is_terminal else logging.WARNING)
    logger.addHandler(handler)
    try:
        with bar, reporting_to(show):
            yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(logging.NOTSET)
