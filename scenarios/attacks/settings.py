"""An attack's settings, and which of them apply together."""

from collections.abc import Callable
from pathlib import PurePath
from typing import Annotated, Any, Literal

from pydantic import (
    BeforeValidator,
    Field,
    PlainSerializer,
    PrivateAttr,
    WrapValidator,
)

from engines.errors import InputError
from engines.settings import Settings, Several, Share, ShareOrCount, among, listed
from principals.moments import Time
from principals.stream import Stream
from scenarios.attacks.files import read_profiles
from scenarios.attacks.schedules import SCHEDULES
from scenarios.framework.sources import FileName


def _no_count(size: Any) -> Any:
    if str(size).strip().isdecimal() and int(size):
        raise InputError(f"size is a share, such as {size}%. Give a count as `profiles`.")
    return size


AUTO = "auto"
Size = Annotated[Share, Field(ge=0, le=2), BeforeValidator(_no_count)]
Band = Annotated[tuple[float, float], BeforeValidator(listed)]
Filler = Annotated[
    ShareOrCount,
    Field(ge=0),
    WrapValidator(lambda value, check: AUTO if str(value) == AUTO else check(value)),
    PlainSerializer(lambda value: value),
]
OF_PROFILES = ("filler", "selected", "segment", "popular", "budget")
OF_DRAWN_TARGETS = ("target_count", "target_ratings", "target_mean")


class AttackSettings(Settings):
    """What an `Attack` is told. `Attack` adds the profiles and disguises to choose from."""

    name: str = Field("fake", min_length=1, description="Its users are name-1, name-2, ...")
    profile: Callable[..., None]
    file: FileName | None = Field(None, description="Ready-made profiles, in place of `profile`")
    intent: Literal["push", "nuke"] = Field("push", description="push the targets up, or nuke them")
    disguises: Several[str] = ()
    schedule: Annotated[str, among("schedule", SCHEDULES)] = Field(
        "burst", description="burst, drip, sleeper, on-off or whitewasher"
    )
    at: Time = Field(0.5, description="When it starts")
    until: Time | None = Field(None, description="When a schedule other than burst ends")
    size: Size = Field(0.05, description="Fake users, as a share such as 5%")
    profiles: int | None = Field(None, ge=0, description="Fake users, in place of `size`")
    filler: Filler = Field(AUTO, description="Filler items: auto, a share up to 1, or a count")  # type: ignore[assignment]
    targets: Several[str] = Field((), description="Item ids. By default they are drawn")
    target_count: int = Field(5, ge=1, le=1000, description="How many targets to draw")
    target_ratings: Band = Field((10, 40), description="How many ratings a drawn target has")
    target_mean: Band | None = Field(None, description="By default, the half away from the aim")
    selected: int = Field(5, ge=1, description="Selected items, for profiles that have them")
    segment: Several[str] = Field((), description="The segment's favourites. By default, drawn")
    popular: Share = Field(0.2, gt=0, le=1, description="The share of items that counts as popular")
    budget: int = Field(20, ge=0, le=1000, description="Refinements that `searched` may try")
    spread: float = Field(0.5, ge=0, description="Deviation of noise and user-shift, in units")
    shifted: Share = Field(0.5, ge=0, le=1, description="Profiles that target-shift affects")
    _file_ratings: Stream | None = PrivateAttr(None)  # Read now: a worker may not have the file.

    def model_post_init(self, _: Any) -> None:
        if self.profiles is not None and self.changed("size"):
            raise InputError("`size` and `profiles` both say how many fakes there are: give one.")
        if self.file is not None:
            self._file_ratings = read_profiles(self.file)

    @property
    def file_ratings(self) -> Stream | None:
        """The ratings in `file`."""
        return self._file_ratings

    @property
    def kind(self) -> str:
        """The name of its profile, or of its file."""
        return name_of(self.profile) if self.file is None else PurePath(self.file).name

    def changed(self, setting: str) -> bool:
        """Whether the setting differs from its default, which a stored scenario spells out."""
        return bool(getattr(self, setting) != type(self).model_fields[setting].default)

    def unused(self) -> dict[str, str]:
        """The settings that can have no effect beside the others, each with the reason."""
        reasons: dict[str, str] = {}
        if self.schedule == "burst":
            reasons["until"] = "under the schedule burst"
        if not {"noise", "user-shift"}.intersection(self.disguises):
            reasons["spread"] = "without the disguise noise or user-shift"
        if "target-shift" not in self.disguises:
            reasons["shifted"] = "without the disguise target-shift"
        if self.targets:
            reasons |= dict.fromkeys(OF_DRAWN_TARGETS, "when `targets` are named")
        if self.segment:
            reasons["selected"] = "when the `segment` is named"
        reads = getattr(self.profile, "uses", OF_PROFILES)  # A user's profile may read any.
        for setting in set(OF_PROFILES).difference(reads):
            reasons[setting] = f"with the profile {name_of(self.profile)}"
        if self.file is not None:
            unread = ("profile", "size", *OF_PROFILES, *OF_DRAWN_TARGETS)
            reasons |= dict.fromkeys(unread, "when the profiles come from a `file`")
        return reasons


def name_of(profile: Callable[..., None]) -> str:
    return getattr(profile, "__name__", type(profile).__name__).replace("_", "-")
