"""The link between ids, which are text, and the numbers that engines use."""

from collections.abc import Iterable
from copy import copy
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from engines.compute.arrays import Ints
from engines.errors import InputError
from principals.ids import canonical


class Directory:
    """The ids of users, or of items. An id's number is its place in `ids`, and never changes."""

    def __init__(self, kind: str, ids: pd.Index) -> None:
        self.kind = kind
        self.ids: list[str] = ids.tolist()
        self._ranks: Ints = np.zeros(0, np.int32)
        self._keys: Ints = np.zeros(0, np.uint64)

    def __deepcopy__(self, memo: Any) -> Self:
        twin = copy(self)
        twin.ids, twin._numbers = list(self.ids), dict(self._numbers)
        return twin

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.ids)}

    def number(self, name: object) -> int:
        try:
            return self._numbers[self._spelt(name)]
        except KeyError:
            raise InputError(f"There is no {self.kind} {str(name)!r}.") from None

    def enter_one(self, name: object) -> int:
        """The id's number, which is the next one if it is new."""
        text = self._spelt(name)
        if (number := self._numbers.setdefault(text, len(self.ids))) == len(self.ids):
            self.ids.append(text)
        return number

    def numbers(self, names: Iterable[object]) -> Ints:
        return np.array([self.number(name) for name in names], np.int32)

    def enter(self, names: Iterable[object]) -> Ints:
        """The ids' numbers, new ids getting the next ones."""
        places, distinct = pd.factorize(np.asarray(names, dtype=object), use_na_sentinel=False)
        known = self._numbers
        found = [known[name] if name in known else self.enter_one(name) for name in distinct]
        numbers: Ints = np.array(found, np.int32)[places]
        return numbers

    def named(self, numbers: Ints) -> list[str]:
        return [self.ids[number] for number in numbers.tolist()]

    def column(self, numbers: Ints) -> pd.api.extensions.ExtensionArray:
        """The ids of these numbers, as a table's column."""
        if len(numbers) < len(self.ids):
            return pd.array(self.named(numbers), dtype="str")
        return pd.array(self.ids, dtype="str").take(numbers)

    def keys(self) -> Ints:
        """A 64-bit hash of each id."""
        if len(known := self._keys) < len(self.ids):
            new = pd.util.hash_array(np.array(self.ids[len(known) :], object), categorize=False)
            self._keys = np.concatenate([known, new])
        return self._keys

    def ranks(self) -> Ints:
        """Each id's place in order: numerical if all are integers, otherwise alphabetical."""
        if len(self._ranks) < len(self.ids):
            numerical = all(name.removeprefix("-").isdecimal() for name in self.ids)
            keys = [(int(name) if numerical else 0, name) for name in self.ids]
            order = sorted(range(len(keys)), key=keys.__getitem__)
            self._ranks = np.argsort(order).astype(np.int32)
        return self._ranks

    def _spelt(self, name: object) -> str:
        return text if (text := str(name)) in self._numbers else canonical(name)
