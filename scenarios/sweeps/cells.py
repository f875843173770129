"""A sweep's cells: one scenario for each combination of grid values and seed."""

import hashlib
import json
import math
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numba
import numpy as np
import pandas as pd
import scipy
from pydantic_core import to_jsonable_python

from engines.errors import InputError
from engines.mixed import told_apart
from engines.policies import POLICIES
from engines.policy import Policy
from engines.settings import listed
from principals.stream import Stream
from scenarios.attacks.profiles import PROFILES
from scenarios.framework.checksums import file_checksum, require_unchanged
from scenarios.framework.policies import POLICY_KEYS, policy_from, policy_table
from scenarios.framework.scenario import SHAPE_THE_DATA, Scenario
from scenarios.framework.sources import anchored, files_in
from scenarios.sweeps.code import code_behind, release
from scenarios.sweeps.settings import MOST_CELLS, Sweep

Rows = list[dict[str, Any]]


class Cell(NamedTuple):
    labels: dict[str, Any]  # Its grid values and its seed.
    scenario: Scenario  # Without its ratings, which travel once for all cells.
    data: str | None  # Their fingerprint, or None if the worker generates them.
    files: dict[str, str]  # The checksum of each file that its settings name.

    def identity(self) -> str:
        """A digest of every setting and input that could change the cell's results."""
        settings = self.scenario.model_dump(mode="json", exclude={"data"}, fallback=_label)
        return _digest([settings, self.data, self.files])


class Grid:
    """The cells of a sweep. A combination that is no valid scenario goes among the `failures`."""

    def __init__(self, scenario: Scenario, sweep: Sweep) -> None:
        self.scenario, self.values = scenario.using(sweep=None), sweep.vary
        self.values = self.values | {
            key: _named(self.values[key]) for key in POLICY_KEYS & self.values.keys()
        }
        self.seeds = _seeds(sweep, scenario.seed)
        self._data_varies = any(name.partition(".")[0] in SHAPE_THE_DATA for name in self.values)
        self.streams: dict[str, Stream] = {}  # By fingerprint: those that travel to the workers.
        self._read: dict[Hashable, Stream] = {}
        self._checksum = cache(file_checksum)
        stream = None if self._data_varies else self._stream_of(self.scenario)

        self.failures: Rows = []
        self.cells = list(self._cells())
        if not self.cells:
            raise InputError(self.failures[0]["error"])
        if len({tuple(cell.labels.items()) for cell in self.cells}) < len(self.cells):
            names = " and of ".join(self.values)
            raise InputError(f"The values of {names} must differ, and have different names.")
        cell = self.cells[0]
        self.stream = stream or self.streams.get(cell.data or "") or cell.scenario.stream()
        self._files = {file: digest for cell in self.cells for file, digest in cell.files.items()}
        require_unchanged(scenario.checksums, self._files)

    @property
    def span(self) -> float:
        """The width of the widest rating scale."""
        streams = (self.stream, *self.streams.values())
        return max(stream.scale.high - stream.scale.low for stream in streams)

    def signature(self) -> str:
        """A digest of the cells' identities."""
        return _digest([cell.identity() for cell in self.cells])

    def code(self) -> str:
        """A digest of trustsim, the libraries that it computes with, and the user's own code."""
        given = [value for name, value in self.scenario if name != "data"]
        varied = [values for name, values in self.values.items() if name != "data"]
        named, libraries = (POLICIES, PROFILES), (numba, np, pd, scipy)
        own = code_behind(type(self.scenario), given, varied, named, libraries)
        script = self.scenario.script_file
        return _digest([release(), own, script and self._checksum(script)])

    def resolved(self) -> dict[str, Any]:
        """The settings that repeat the sweep."""
        vary = anchored(to_jsonable_python(self.values, fallback=_stored), Path.cwd())
        seeds = len(self.seeds) if isinstance(self.seeds, range) else list(self.seeds)
        settings = self.scenario.resolved(self.stream)
        settings |= to_jsonable_python(self.scenario.loose)
        if self._data_varies:
            settings |= {"checksum": None, "checksums": {}}
        settings["checksums"] |= self._files
        return settings | {"sweep": {"vary": vary, "seeds": seeds}}

    def _cells(self) -> Iterator[Cell]:
        unchecked = self.scenario.using(checksum=None, checksums={})
        for values in product(*self.values.values()):
            settings = dict(zip(self.values, values, strict=True))
            inputs = set()
            for seed in self.seeds:
                try:
                    scenario = unchecked.using(**settings, seed=seed)
                    data = self._fingerprint_of(scenario)
                except InputError as error:
                    labels = {name: _label(value) for name, value in settings.items()}
                    self.failures.append(labels | {"seed": seed, "error": str(error)})
                    continue
                ratings = data or scenario.community()
                if ratings in inputs and not scenario.draws():
                    continue  # It would repeat an earlier seed's run.
                inputs.add(ratings)
                labels = {
                    name: _label(_as_read(value, scenario.value_of(name)))
                    for name, value in settings.items()
                }
                named = scenario.files()
                if self._data_varies:  # Then no one `checksum` serves for the ratings.
                    named += files_in({"data": scenario.data})
                files = {file: self._checksum(file) for file in named}
                bare = scenario.model_copy(update={"data": ""}) if data else scenario
                yield Cell(labels | {"seed": seed}, bare, data, files)

    def _fingerprint_of(self, scenario: Scenario) -> str | None:
        """The cell's `data`. Files are read here, since a worker may not have them."""
        if scenario.community() and not scenario.reading.items:
            return None
        stream = self._stream_of(scenario)
        return self.streams.setdefault(stream.fingerprint, stream).fingerprint

    def _stream_of(self, scenario: Scenario) -> Stream:
        """Its ratings, read once for all seeds unless the seed makes or shuffles them."""
        source = scenario.data if isinstance(scenario.data, str) else id(scenario.data)
        key = (source, repr((scenario.reading, scenario.synthetic)))
        if not (stream := self._read.get(key) or self._read.get((key, scenario.seed))):
            # The sweep's own scenario has the checksum of a stored run, which a cell's lacks.
            reader = scenario if self._data_varies else self.scenario.using(seed=scenario.seed)
            stream = reader.stream()
            stream = self.streams.get(stream.fingerprint, stream)
            recorded = stream.source.timed and not stream.source.synthetic
            self._read[key if recorded else (key, scenario.seed)] = stream
        return stream


def _seeds(sweep: Sweep, first: int) -> Sequence[int]:
    """The sweep's seeds. A grid that is empty or too large is refused."""
    seeds = sweep.seeds
    if "seed" in sweep.vary:
        raise InputError("Seeds are not part of the grid: give `seeds`.")
    count = seeds if isinstance(seeds, int) else len(seeds)
    if not 0 < (count := count * math.prod(map(len, sweep.vary.values()))) <= MOST_CELLS:
        raise InputError(f"A sweep has 1 to {MOST_CELLS:,} cells, not {count:,}.")
    if isinstance(seeds, int):
        return range(first, first + seeds)
    if len(set(seeds)) < len(seeds):
        raise InputError("The seeds must differ.")
    return seeds


def _named(choices: tuple[Any, ...]) -> tuple[Any, ...]:
    """The choices, with tables of settings and models made into policies with distinct labels."""
    places = [at for at, choice in enumerate(choices) if not isinstance(choice, str | list | tuple)]
    policies = told_apart([policy_from(choices[at]) for at in places])
    return tuple((dict(enumerate(choices)) | dict(zip(places, policies, strict=True))).values())


def _as_read(given: Any, read: Any) -> Any:
    """Text as a number, if that is how its setting read it. An id such as 007 stays text."""
    if isinstance(given, str) and all(isinstance(part, int | float) for part in listed(read)):
        for number in (int, float, lambda text: float(text.removesuffix("%")) / 100):
            with suppress(ValueError):
                return number(given)
    return given


def _stored(value: Any) -> Any:
    """A grid value that is no plain value, as `scenario.toml` has it."""
    return policy_table(value) if isinstance(value, Policy) else _label(value)


def _label(value: Any) -> Any:
    """A grid value as it stands in the table: a number if it is one, otherwise text."""
    if isinstance(value, list | tuple):
        return "+".join(str(_label(part)) for part in value) or "none"
    if isinstance(value, Stream):
        return value.source.name
    if isinstance(value, np.generic):
        value = value.item()
    plain = isinstance(value, int | float | str)
    return value if plain else getattr(value, "label", getattr(value, "__name__", str(value)))


def _digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:24]
