"""Which column of a table plays which role."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral
from typing import Self

from engines.errors import InputError, unknown

Columns = str | Sequence[str | None] | Mapping[str, str | int | None]

# Usual names, best first. A name in a later string counts only if no earlier one is present.
USER = (
    "userid user uid useridx",
    "reviewerid customerid memberid raterid visitorid authorid accountid personid",
    "username reviewer customer member rater",
)
ITEM = (
    "itemid item iid itemidx",
    "movieid productid asin bookid isbn jokeid filmid businessid songid trackid gameid animeid",
    "parentasin movie product book joke film song track game sku",
)
RATING = ("rating ratings", "overall stars starrating score bookrating movierating", "value rate")
TIME = (
    "timestamp unixreviewtime unixtime unixtimestamp epoch ts datetime timestampms",
    "time date ratedat createdat reviewtime reviewdate ratingdate ratingtime eventtime",
)


def plain(name: object) -> str:
    """A column's name without case, spacing, a type (`user_id:token`) or a unit in brackets."""
    return re.sub(r":(token|float)\w*$|\s\(.*\)$|[\W_]", "", str(name).strip().casefold())


@dataclass(frozen=True)
class Layout:
    """The roles that one kind of table has."""

    names: Mapping[str, tuple[str, ...]]  # Each role's usual names.
    required: tuple[str, ...]
    headless: Mapping[int, tuple[str, ...]]  # The roles by number of columns, with no header.
    placed: Mapping[str, int] | None = None  # Positions that the user gave.
    asked: tuple[str, ...] = ()  # Roles whose header name the user gave.
    remedy: str = ""

    def given(self, columns: Columns | None) -> Self:
        """This layout as the user's `columns=` amends it."""
        if columns is None:
            return self
        if isinstance(columns, str):
            parts = [part.partition("=") for part in columns.split(",")]
            if "=" not in columns:
                return self.given([name for name, _, _ in parts])
            return self.given({role: _name_or_position(at.strip()) for role, _, at in parts})
        if not isinstance(columns, Iterable):
            raise InputError(f"columns= takes a list of roles or a mapping, not {columns!r}.")
        if not isinstance(columns, Mapping):
            positions = self._positions([name or "" for name in columns], "columns=")
            self._require(positions, f"columns={list(columns)}")
            return replace(self, placed=positions, names=self._only(positions))
        if not all(isinstance(at, str | Integral | None) for at in columns.values()):
            raise InputError(f"columns= maps each role to a name or a position, unlike {columns}.")
        chosen = {self._role(name): None if at == "" else at for name, at in columns.items()}
        named = {role: (plain(at),) for role, at in chosen.items() if isinstance(at, str)}
        placed = {role: int(at) for role, at in chosen.items() if not isinstance(at, str | None)}
        names = {role: self.names[role] for role in self.names if chosen.get(role, "") is not None}
        return replace(self, names=names | named, placed=placed or None, asked=tuple(named))

    def recognised(self, cells: Sequence[str]) -> set[str]:
        """The roles that these cells would name, were they a header."""
        return {self._roles[name] for name in map(plain, cells) if name in self._roles}

    @cached_property
    def _roles(self) -> dict[str, str]:
        roles = sorted(self.names, key=self.asked.__contains__)  # The user's names win.
        return {name: role for role in roles for name in " ".join(self.names[role]).split()}

    def match(
        self, header: Sequence[str] | None, first: Sequence[str], source: str
    ) -> dict[str, int]:
        """Each role's position in a table with this header and first row."""
        width = len(header or first)
        placed = dict(self.placed or {})
        if header is not None:
            free = ["" if at in placed.values() else name for at, name in enumerate(header)]
            unplaced = replace(self, names=self._only(self.names.keys() - placed.keys()))
            positions = unplaced._positions(free, source) | placed
        elif placed:
            positions = placed
        elif width in self.headless:
            positions = {role: at for at, role in enumerate(self.headless[width]) if role}
            positions = {role: at for role, at in positions.items() if role in self.names}
        else:
            raise InputError(
                f"{source} has {width} column{'s' * (width != 1)} and no header that names them. "
                f"Its first row is {_shown(first)}.{self.remedy}"
            )
        if header is None and self.asked:
            raise InputError(f"{source} has no header with the names given in columns=.")
        self._require(positions, f"{source}, whose columns are {_shown(header or first)},")
        if len(set(positions.values())) < len(positions):
            raise InputError("columns= gives one column two roles.")
        for role, at in positions.items():
            if not 0 <= at < width:
                raise InputError(
                    f"columns= puts the {role} at position {at}, counting from 0, but {source} "
                    f"has {width} columns: {_shown(first)}."
                )
        return {role: positions[role] for role in self.names if role in positions}

    def _positions(self, header: Sequence[str], source: str) -> dict[str, int]:
        positions = {}
        for role, tiers in self.names.items():
            for tier in tiers:
                names = [name for name in tier.split() if self._roles[name] == role]
                found = [at for at, name in enumerate(header) if plain(name) in names]
                if len(found) > 1:
                    rivals = " and ".join(repr(header[at]) for at in found)
                    raise InputError(
                        f"In {source}, {rivals} could each be the {role}.{self.remedy}"
                    )
                if found:
                    positions[role] = found[0]
                    break
        return positions

    def _only(self, roles: Mapping[str, int] | set[str]) -> dict[str, tuple[str, ...]]:
        return {role: names for role, names in self.names.items() if role in roles}

    def _role(self, name: str) -> str:
        if not (roles := self.recognised([name])):
            raise unknown("role in columns=", str(name), self.names)
        return min(roles)

    def _require(self, positions: Mapping[str, int], subject: str) -> None:
        roles = dict.fromkeys(self.required + self.asked)
        if missing := [role for role in roles if role not in positions]:
            raise InputError(f"{subject} has no {' or '.join(missing)} column.{self.remedy}")


def _name_or_position(text: str) -> str | int:
    return int(text) if text.isdecimal() else text


def _shown(cells: Sequence[str]) -> str:
    return ", ".join(repr(cell[:40]) for cell in cells[:12]) + ", ..." * (len(cells) > 12)
