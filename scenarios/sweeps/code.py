"""Digests of the code that computes a cell, so that the results of different code never mix."""

import hashlib
import inspect
import site
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

ROOT = Path(__file__).parents[2]
OURS = ("engines", "principals", "scenarios", "trustsim")
LIBRARIES = (sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages())


@cache
def release() -> str:
    """A digest of trustsim's own source, less the front door, which computes nothing."""
    digest = hashlib.sha256()
    for package in OURS[:-1]:
        for source in sorted((ROOT / package).rglob("*.py"), key=Path.as_posix):
            digest.update(source.read_text("utf-8").encode())
    return digest.hexdigest()[:16]


def code_behind(*values: object) -> str:
    """A digest of the classes and functions that these values hold, and of those that they use.

    It reads what is loaded, so it serves for a notebook too. A library counts by its version.
    """
    digest = hashlib.sha256()
    seen: dict[int, object] = {}  # Holding them keeps their ids from being used again.
    waiting = list(values)
    while waiting:
        value = waiting.pop()
        if value is None or isinstance(value, str | bytes | int | float | np.generic):
            digest.update(repr(value).encode())
        elif id(value) not in seen:
            seen[id(value)] = value
            waiting.extend(_pieces(value))
    return digest.hexdigest()[:16]


def _pieces(value: Any) -> Iterator[object]:
    if isinstance(value, Mapping):
        yield from value.items()
    elif isinstance(value, list | tuple):
        yield from value
    elif isinstance(value, set | frozenset):
        yield from sorted(value, key=repr)
    elif isinstance(value, np.ndarray):
        yield value.tolist() if value.dtype.hasobject else value.tobytes()
    elif isinstance(value, CodeType):
        yield from (value.co_code, value.co_consts, value.co_names)
    elif isinstance(value, property):
        yield value.fget
    elif not isinstance(value, ModuleType | type) and hasattr(value, "__wrapped__"):
        yield value.__wrapped__  # Compiled, cached or static.
        if isinstance(value, FunctionType):
            yield value.__code__
    elif not isinstance(value, ModuleType | type | FunctionType):
        yield from (type(value), getattr(value, "__func__", None), _attributes(value))
    elif library := _library_of(value):
        yield from (library, value.__name__)
    elif isinstance(value, FunctionType):
        yield from (value.__code__, value.__defaults__, value.__kwdefaults__)
        yield [cell.cell_contents for cell in value.__closure__ or ()]
        for name in _names(value.__code__):  # Of globals, or of modules that it imports.
            yield value.__globals__.get(name)
    else:
        yield from (getattr(value, "__bases__", ()), _attributes(value))


def _attributes(value: object) -> dict[str, object]:
    """What it holds, less the bookkeeping that Python and pydantic add."""
    held = getattr(value, "__dict__", {})
    return {
        name: part
        for name, part in held.items()
        if not name.startswith(("__", "_abc_")) or inspect.isfunction(part)
    }


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names(inner)


def _library_of(value: ModuleType | type | FunctionType) -> str | None:
    """The name and version of the installed package that defines it. None for the user's own."""
    module = value.__name__ if isinstance(value, ModuleType) else value.__module__
    name = str(module).partition(".")[0]
    if name in OURS or name in sys.stdlib_module_names:
        return name
    package = sys.modules.get(name)
    file = str(getattr(package, "__file__", ""))
    if name == "__main__" or not file.startswith(LIBRARIES):
        return None
    return f"{name} {getattr(package, '__version__', None) or Path(file).stat().st_mtime_ns}"
