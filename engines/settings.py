"""Typed settings. One definition serves keywords, TOML, the command line and error messages."""

from collections.abc import Collection, Iterable, Mapping
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, ValidationError

from engines.errors import InputError, unknown


class Settings(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        defer_build=True,
    )

    def __init__(self, /, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            raise _explained(error, type(self)) from None
        for name, value in values.items():
            if _flag_became_number(value, getattr(self, name, None)):
                raise InputError(f"{name} takes a number, not true or false.")


def _flag_became_number(given: Any, read: Any) -> bool:
    """Whether validation took true for 1, which as a share is 100%, or false for 0."""
    if isinstance(given, bool):
        return any(type(part) in (int, float) for part in listed(read))
    if isinstance(given, Mapping) and isinstance(read, Mapping):
        return any(_flag_became_number(given[key], read.get(key)) for key in given)
    if isinstance(given, list | tuple) and isinstance(read, list | tuple):
        return any(map(_flag_became_number, given, read))
    return False


def _percentage(value: Any) -> Any:
    if isinstance(value, str) and value.strip().endswith("%"):
        return float(value.strip()[:-1]) / 100
    return value


def _share_or_count(value: Any) -> Any:
    if str(value).strip() == "1":
        raise ValueError("it could mean one or all, so write 100% for all")
    if (share := _percentage(value)) is not value and share > 1:
        raise ValueError("a share is at most 100%")
    return share


def among(kind: str, known: Collection[str]) -> AfterValidator:
    """For a setting that is one of these names."""

    def check(name: str) -> str:
        if name not in known:
            raise unknown(kind, name, known)
        return name

    return AfterValidator(check)


def listed(value: Any) -> Any:
    """Several values, from a sequence, from text with commas or from a single one."""
    if isinstance(value, str):
        return tuple(part.strip() for part in value.split(",") if part.strip())
    several = isinstance(value, Iterable) and not isinstance(value, Mapping | BaseModel)
    return tuple(value) if several else (value,)


Kind = TypeVar("Kind", bound=Settings)
One = TypeVar("One")
Share = Annotated[float, BeforeValidator(_percentage)]  # 0.05 or "5%".
ShareOrCount = Annotated[float, BeforeValidator(_share_or_count)]  # A count if over 1.
Several = Annotated[tuple[One, ...], BeforeValidator(listed)]


def pick(kind: type[Kind], values: Mapping[str, Any]) -> Kind:
    """Settings of this kind from those of the values that it knows."""
    return kind(**{name: value for name, value in values.items() if name in kind.model_fields})


def _explained(error: ValidationError, kind: type[Settings]) -> InputError:
    problem = error.errors()[0]
    if isinstance(cause := problem.get("ctx", {}).get("error"), InputError):
        return cause
    name = str(problem["loc"][0]) if problem["loc"] else ""
    if problem["type"] == "extra_forbidden":
        return unknown("setting", name, kind.model_fields)
    if problem["type"] == "missing":
        return InputError(f"The setting {name!r} is missing.")
    message = problem["msg"].removeprefix("Value error, ")
    reason = message[0].lower() + message[1:]
    meaning = getattr(kind.model_fields.get(name), "description", None)
    hint = f" ({name}: {meaning}.)" if meaning else ""
    return InputError(f"Bad setting {name} = {problem['input']!r:.80}: {reason}.{hint}")
