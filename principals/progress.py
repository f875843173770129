"""Progress reports for whoever is listening. They are also where abandoned work stops."""

from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from threading import Event
from typing import TypeVar

Listener = Callable[[str, float, float], None]  # The task, the work done and the whole work.
Value = TypeVar("Value")

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)
_abandoned: ContextVar[Event | None] = ContextVar("abandoned", default=None)


def reporting_to(listener: Listener | None) -> AbstractContextManager[None]:
    """Have `listener(task, done, whole)` hear the progress of the work inside. None mutes it."""
    return _setting(_listener, listener)


def stopping_on(abandoned: Event) -> AbstractContextManager[None]:
    """Have the work inside stop at its next report, once the event is set."""
    return _setting(_abandoned, abandoned)


def is_heard() -> bool:
    """Whether anyone listens to the work at hand."""
    return _listener.get() is not None


def report(task: str, done: float, whole: float) -> None:
    if (abandoned := _abandoned.get()) and abandoned.is_set():
        raise CancelledError
    if listener := _listener.get():
        listener(task, done, whole)


@contextmanager
def _setting(variable: ContextVar[Value], value: Value) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)
