"""Which column of a table plays which role."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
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
    "person useremail",
)
ITEM = (
    "itemid item iid itemidx",
    "parentasin",  # Amazon's product, of which an asin is one variant.
    "movieid productid asin bookid isbn jokeid filmid businessid songid trackid gameid animeid",
    "movie product book joke film song track game sku",
    "itemcode",
)
RATING = ("rating ratings", "overall stars starrating score bookrating movierating", "value rate")
TIME = (
    "timestamp unixreviewtime unixtime unixtimestamp epoch ts datetime timestampms",
    "time date ratedat createdat reviewtime reviewdate ratingdate ratingtime eventtime",
    "dateadded",
)


def bare(name: object) -> str:
    """A column's name without case, spacing, a type (`user_id:token`) or a unit in brackets."""
    return re.sub(r":(token|float)\w*$|\s\(.*\)$|[\W_]", "", str(name).strip().casefold())


@dataclass(frozen=True)
class Schema:
    """The roles that the columns of one kind of table have, and how to tell which has which."""

    names: Mapping[str, tuple[str, ...]]  # Each role's usual names.
    required: tuple[str, ...]
    headless: Mapping[int, tuple[str, ...]]  # The roles by number of columns, with no header.
    remedy: str = ""  # Ends a message about a missing column.
    chosen: Mapping[str, str | int | None] = field(default_factory=dict)  # With `columns=`.
    matrix: bool | None = False  # Whether it is users by items. None lets the table tell.
    spares: bool = False  # Whether to read the columns that have no role too.

    def given(self, columns: Columns | None) -> Self:
        """This schema as the user's `columns=` amends it."""
        if columns is None:
            return self
        if isinstance(columns, str):
            if columns == "matrix" and self.matrix is None:
                return replace(self, matrix=True)
            parts = [part.replace(" ", "").partition("=") for part in columns.split(",")]
            pairs = {role: int(at) if at.isdecimal() else at for role, _, at in parts}
            columns = pairs if "=" in columns else columns.split(",")
        if not isinstance(columns, Iterable):
            raise InputError(f"columns= takes a list of roles or a mapping, not {columns!r}.")
        if not isinstance(columns, Mapping):
            listed = [name or "" for name in columns]
            columns = {
                role: self._find(self.names[role], role, listed, "columns=") for role in self.names
            }
        if not all(isinstance(at, str | Integral | None) for at in columns.values()):
            raise InputError(f"columns= maps each role to a name or a position, unlike {columns}.")
        if strange := [name for name in columns if bare(name) not in self.roles]:
            raise unknown("role in columns=", str(strange[0]), self.names)
        chosen = {self.roles[bare(role)]: None if at == "" else at for role, at in columns.items()}
        return replace(self, chosen=chosen, matrix=False)

    @cached_property
    def roles(self) -> dict[str, str]:
        """The role of each bare name. The user's names win."""
        usual = {name: role for role in self.names for name in " ".join(self.names[role]).split()}
        return usual | {bare(at): role for role, at in self.chosen.items() if isinstance(at, str)}

    def recognised(self, cells: Sequence[str]) -> set[str]:
        """The roles that these cells would name, were they a header."""
        return {self.roles[name] for name in map(bare, cells) if name in self.roles}

    def match(self, header: list[str] | None, first: list[str], source: str) -> dict[str, int]:
        """Each role's position in a table with this header or first row."""
        cells, found = header or first, {}
        for role, at in self.chosen.items():
            found[role] = (
                self._find([bare(at)], role, header or [], source) if isinstance(at, str) else at
            )
        if header:
            whole = self.recognised(header) | found.keys() >= {*self.required}
            free = ["" if at in found.values() else name for at, name in enumerate(header)]
            for role in [role for role in self.names if role not in found]:
                found[role] = self._find(self.names[role], role, free, source if whole else "")
        elif all(at is None for at in found.values()):
            found = {role: at for at, role in enumerate(self.headless.get(len(cells), ()))} | found
        positions = {role: at for role in self.names if (at := found.get(role)) is not None}
        shown = ", ".join(repr(cell[:40]) for cell in cells[:12]) + ", ..." * (len(cells) > 12)
        shown = f"columns are {shown}" if header else f"first row is {shown} (no header)"
        needed = [*self.required, *(role for role, at in self.chosen.items() if at is not None)]
        if missing := " or ".join(dict.fromkeys(r for r in needed if r not in positions)):
            raise InputError(f"{source}, whose {shown}, has no {missing} column.{self.remedy}")
        if len(set(positions.values())) < len(positions):
            raise InputError("columns= gives one column two roles.")
        if beyond := [at for at in positions.values() if not 0 <= at < len(cells)]:
            raise InputError(f"{source}, whose {shown}, has no position {beyond[0]} (from 0).")
        return positions

    def _find(self, tiers: Sequence[str], role: str, header: list[str], source: str) -> int | None:
        """The position of the best name. Two as good are an error, if there is a source to name."""
        for tier in tiers:
            found = [at for at, name in enumerate(header) if bare(name) in tier.split()]
            if len(found) > 1 and source:
                rivals = " and ".join(repr(header[at]) for at in found)
                raise InputError(f"In {source}, {rivals} could each be the {role}.{self.remedy}")
            if found:
                return found[0]
        return None
