"""A scenario's data, as settings."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from engines.settings import Settings, Several
from engines.store.scale import Scale
from principals.clock import Phase, Process
from principals.ids import canonical
from principals.moments import Time
from principals.simulation import Simulation
from scenarios.data.datasets import dataset_named
from scenarios.data.formats import expanded

FILE_SETTINGS = ("script_file", "data", "items", "statements", "labels", "file")


def as_text(value: Any) -> Any:
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _as_numbers(scale: Any) -> Any:
    return (scale.low, scale.high, scale.step) if isinstance(scale, Scale) else scale


def _blanks(columns: Any) -> Any:
    """TOML has no None, so a role or column that is left out is stored as empty text."""
    if isinstance(columns, Mapping):
        return {role: "" if at is None else at for role, at in columns.items()}
    return [role or "" for role in columns] if isinstance(columns, list | tuple) else columns


FileName = Annotated[str, BeforeValidator(as_text)]
Id = Annotated[str, AfterValidator(canonical)]  # Spelt as the readers spell it, so that it matches.


class Reading(Settings):
    """The options of `read_ratings`."""

    columns: Annotated[dict[str, int | str] | str | list[str] | None, BeforeValidator(_blanks)] = (
        None
    )
    scale: Annotated[Several[float] | None, BeforeValidator(_as_numbers)] = None
    encoding: str = "utf-8"
    order: str | None = None
    dayfirst: bool | None = None
    items: FileName | None = None
    peers: bool = False
    unrated: Several[str] | None = None
    copies: str | None = None


class Arrival(Settings):
    """Ratings that are added by hand at some time, such as a newcomer's."""

    at: Time
    user: Id
    ratings: dict[Id, float] = Field(min_length=1, description="By item, in the order given")

    def __call__(self, sim: Simulation) -> Process:
        yield sim.at(self.at, Phase.BY_HAND)
        sim.append(self.user, list(self.ratings), list(self.ratings.values()))


def anchored(settings: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """The settings, with the names of files and folders that are found from here made absolute."""

    def anchor(name: str, value: Any) -> Any:
        if isinstance(value, list):
            return [anchor(name, part) for part in value]
        if name == "checksums" and isinstance(value, Mapping):
            return {anchor("file", file): checksum for file, checksum in value.items()}
        if isinstance(value, Mapping):
            return anchored(value, folder)
        if _names_a_file(name, value):
            path = folder / expanded(value)
            return str(path.resolve()) if os.path.exists(path) else value  # noqa: PTH110
        return value

    return {name: anchor(name, value) for name, value in settings.items()}


def files_in(value: Any, name: str = "") -> Iterator[str]:
    """The files that these settings name, at any depth, and that are there."""
    if isinstance(value, list):
        for part in value:
            yield from files_in(part, name)
    elif isinstance(value, Mapping):
        for key, part in value.items():
            yield from files_in(part, key)
    elif _names_a_file(name, value) and os.path.isfile(path := expanded(value)):  # noqa: PTH113
        yield str(path.resolve())


def _names_a_file(setting: str, value: Any) -> bool:
    is_file_setting = str(setting).rpartition(".")[2] in FILE_SETTINGS
    return is_file_setting and isinstance(value, str) and bool(value) and not dataset_named(value)
