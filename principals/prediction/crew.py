"""Crews: the threads or Dask workers that do work which splits into independent parts."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from threading import Event
from typing import Protocol, TypeVar

from engines.errors import InputError
from principals.progress import report, stopping_on

Shared = TypeVar("Shared")
Part = TypeVar("Part")
Result = TypeVar("Result")


class Crew(Protocol):
    """Does the parts of a job, several at a time."""

    @property
    def size(self) -> int:
        """How many parts can be under way at once."""

    def work(
        self, job: Callable[[Shared, Part], Result], shared: Shared, parts: Sequence[Part]
    ) -> Iterator[tuple[int, Result]]:
        """Yield each part's index with `job(shared, part)`, as they finish."""


class Threads:
    """This machine's cores. Kernels release the GIL."""

    def __init__(self, size: int | None = None) -> None:
        if size is not None and not (isinstance(size, int) and size >= 1):
            raise InputError(f"threads must be a whole number from 1 up, not {size!r}.")
        affinity = getattr(os, "sched_getaffinity", None)
        self.size = size or (len(affinity(0)) if affinity else os.cpu_count() or 1)

    def work(
        self, job: Callable[[Shared, Part], Result], shared: Shared, parts: Sequence[Part]
    ) -> Iterator[tuple[int, Result]]:
        if min(self.size, len(parts)) <= 1:
            yield from ((index, job(shared, part)) for index, part in enumerate(parts))
            return
        pool, abandoned = ThreadPoolExecutor(self.size), Event()

        def do(part: Part) -> Result:
            with stopping_on(abandoned):
                return job(shared, part)

        try:
            waiting = {pool.submit(do, part): index for index, part in enumerate(parts)}
            for future in as_completed(waiting):
                yield waiting.pop(future), future.result()
        finally:
            abandoned.set()
            pool.shutdown(cancel_futures=True)


def share_out(
    crew: Crew,
    doing: str,
    job: Callable[[Shared, Part], Result],
    shared: Shared,
    parts: Sequence[Part],
) -> Iterator[tuple[int, Result]]:
    """As `Crew.work`, and report the progress of what it is `doing`."""
    for done, finished in enumerate(crew.work(job, shared, parts), 1):
        report(doing, done, len(parts))
        yield finished
