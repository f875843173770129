"""A Dask cluster as a crew."""

import ctypes
import logging
import pickle
import platform
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from queue import Empty, SimpleQueue
from time import monotonic
from typing import Any
from uuid import uuid4
from warnings import catch_warnings

from engines.errors import InputError
from principals.prediction.crew import Crew, Part, Result, Shared, Threads
from scenarios.sweeps.code import release

PATIENCE = 10  # Seconds to wait for the scheduler, and then for a first worker.
GRACE = 60  # Seconds to wait for a worker to come back, once none is left.
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3  # From malloc.h.


class KilledWorkersError(ChildProcessError):
    """Some parts of the work ended every worker that took them. The others are done."""

    def __init__(self, parts: list[int]) -> None:
        super().__init__("It killed each Dask worker that ran it: a crash, or too little memory.")
        self.parts = parts


@contextmanager
def crew_at(scheduler: str | None) -> Iterator[Crew]:
    """The workers of the Dask scheduler at this address or, given None, this machine's cores."""
    if scheduler is None:
        yield Threads()
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError("A scheduler needs Dask: install trustsim's extra `cluster`.") from None
    try:
        client = Client(scheduler, timeout=PATIENCE, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {scheduler}: {error}") from None
    try:
        try:
            client.wait_for_workers(1, timeout=PATIENCE)
        except TimeoutError:
            raise InputError(f"No worker has joined: run `dask worker {scheduler}`.") from None
        _require_this_release(client)
        yield Cluster(client)
    finally:
        # A client that is closed while it tries to reconnect logs a traceback.
        logger = logging.getLogger("distributed.client")
        disabled, logger.disabled = logger.disabled, True
        client.close()
        logger.disabled = disabled


class Cluster:
    """A `Crew` of the workers of a Dask client."""

    def __init__(self, client: Any) -> None:
        self.client = client
        self.size = sum(client.nthreads().values())

    def work(
        self, job: Callable[[Shared, Part], Result], shared: Shared, parts: Sequence[Part]
    ) -> Iterator[tuple[int, Result]]:
        import cloudpickle
        from distributed import KilledWorker

        # As a task's result, not scattered data, it can be made again if its holders die.
        client, supplies, ours = self.client, cloudpickle.dumps(shared), release()

        def attempt(indices: Sequence[int], killers: list[int]) -> Iterator[tuple[int, Result]]:
            batch = uuid4().hex
            with catch_warnings(action="ignore", category=UserWarning):  # Of a "large graph".
                held = client.submit(_unpacked, supplies, key=f"data-{batch}")
            futures = {
                client.submit(
                    _do, ours, job, held, cloudpickle.dumps(parts[index]),
                    key=f"part-{batch}-{index}",
                ): index
                for index in indices
            }  # fmt: skip
            try:
                for future in self._as_completed(list(futures)):
                    index = futures.pop(future)
                    try:
                        yield index, future.result()
                    except KilledWorker:
                        killers.append(index)
            finally:
                if client.status == "running":
                    with suppress(OSError):
                        client.cancel([*futures, held])

        # Dask also blames the parts that waited on the same worker, so each gets a turn alone.
        suspects, killers = list[int](), list[int]()
        yield from attempt(range(len(parts)), suspects)
        for index in suspects:
            yield from attempt([index], killers)
        if killers:
            raise KilledWorkersError(killers)

    def _as_completed(self, futures: list[Any]) -> Iterator[Any]:
        """The futures as they finish. Dask's own `as_completed` waits for ever for a worker."""
        finished = SimpleQueue[Any]()
        for future in futures:
            future.add_done_callback(finished.put)
        last_seen, waiting = monotonic(), len(futures)
        del futures  # A result stays on its worker for as long as its future is held.
        while waiting:
            try:
                future = finished.get(timeout=1)
            except Empty:
                if self._has_workers():
                    last_seen = monotonic()
                elif monotonic() - last_seen > GRACE:
                    raise ConnectionError(f"No Dask worker has been left for {GRACE} s.") from None
                continue
            if future.status == "cancelled":
                raise ConnectionError("The Dask scheduler has gone.")
            last_seen, waiting = monotonic(), waiting - 1
            yield future

    def _has_workers(self) -> bool:
        with suppress(OSError):
            if self.client.status == "running":
                return bool(self.client.nthreads())
        raise ConnectionError("The Dask scheduler has gone.")


def _require_this_release(client: Any) -> None:
    def theirs() -> str | None:  # It travels whole, so it runs where trustsim is old or missing.
        try:
            from scenarios.sweeps.code import release
        except ImportError:
            return None
        return release()

    for worker, found in client.run(theirs).items():
        if found != release():
            raise _other_release(f"The Dask worker at {worker}")


def _other_release(worker: str) -> InputError:
    return InputError(f"{worker} lacks this version of trustsim: install it, and restart Dask.")


def _unpacked(content: bytes) -> Any:
    try:
        return pickle.loads(content)
    except ModuleNotFoundError as error:
        raise InputError(f"A Dask worker lacks the module {error.name}: install it.") from None


def _do(ours: str, job: Callable[[Shared, Part], Result], shared: Shared, part: bytes) -> Result:
    """Do a part on a worker. It comes as bytes, or Dask would rebuild its tuples and lists."""
    if ours != release():
        raise _other_release("A Dask worker that joined late")
    _reuse_freed_memory()
    return job(shared, _unpacked(part))


@cache
def _reuse_freed_memory() -> None:
    """Have glibc keep freed memory. Under Dask's setting, each block faults its pages in anew."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(M_TRIM_THRESHOLD, 2**26)
        libc.mallopt(M_MMAP_THRESHOLD, 2**25)
