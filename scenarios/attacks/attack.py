"""An attack: the process that injects fake profiles into a simulation."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Annotated, Any, Self

from pydantic import Field, PlainSerializer, PlainValidator

from engines.errors import InputError, unknown
from engines.settings import Several, among
from principals.clock import Process
from principals.simulation import Simulation
from scenarios.attacks.disguises import DISGUISES
from scenarios.attacks.fake_user import FakeUser
from scenarios.attacks.injector import Injector
from scenarios.attacks.plan import Plan
from scenarios.attacks.profiles import PROFILES, Profile, average
from scenarios.attacks.settings import AttackSettings, name_of
from scenarios.attacks.timetable import Action, timetable

_unused_allowed = ContextVar("unused_allowed", default=False)


@contextmanager
def allowing_unused_settings() -> Iterator[None]:
    """Let attacks take settings with no effect. A scenario checks them over all its attacks."""
    token = _unused_allowed.set(True)
    try:
        yield
    finally:
        _unused_allowed.reset(token)


def _profile(value: Any) -> Any:
    if not callable(value) and str(value) not in PROFILES:
        raise unknown("attack profile", str(value), PROFILES)
    return value if callable(value) else PROFILES[value]


class LenientAttack(AttackSettings):
    """Settings that may include some with no effect, as when many attacks share them."""

    profile: Annotated[Profile, PlainValidator(_profile), PlainSerializer(name_of)] = Field(
        average, description="How each fake rates other items"
    )
    disguises: Several[Annotated[str, among("disguise", DISGUISES)]] = Field(
        (), description="Any of noise, user-shift and target-shift"
    )

    def effective(self) -> dict[str, Any]:
        """The settings that were given and that have an effect."""
        return {name: getattr(self, name) for name in self.model_fields_set - set(self.unused())}


class Attack(LenientAttack):
    """Fake accounts that push or nuke some items. Give it to a simulation or to a scenario.

    profile: how each account rates other items: a name, or a function of a `FakeUser`.
    file: a ratings file of ready-made profiles, in place of `profile`.
    intent: "push" gives the targets the top rating, and "nuke" the bottom one.
    targets: item ids. By default `target_count` items are drawn, among those with a number of
        ratings within `target_ratings` and a mean within `target_mean`.
    size, profiles: how many accounts, as a share of the genuine users so far or as a count.
    filler: how many other items each rates: a share of the items, a count, or "auto" for as many
        as the 99th percentile of genuine users.
    schedule: "burst" at `at`, "sleeper", which wakes at `until`, or from `at` to `until`:
        "drip", "on-off" or "whitewasher".
    disguises: any of "noise" and "user-shift", with a deviation of `spread`, and "target-shift",
        for a share `shifted` of the accounts.
    selected, segment, popular: for the profiles that choose items.
    name: the accounts are name-1, name-2, ...

    A setting that can have no effect is refused.
    """

    def model_post_init(self, context: Any) -> None:
        super().model_post_init(context)
        for setting, reason in sorted(self.unused().items()):
            if self.changed(setting) and not _unused_allowed.get():
                raise InputError(f"`{setting}` has no effect {reason}: leave it out.")

    @classmethod
    def of_those_that_apply(cls, **settings: Any) -> Self:
        """The attack with these settings, less any that can have no effect."""
        return cls(**LenientAttack(**settings).effective())

    def __call__(self, sim: Simulation) -> Process:
        if sum(isinstance(a, Attack) and a.name == self.name for a in sim.interventions) > 1:
            raise InputError(f"Two attacks are named {self.name!r}: give one another name.")
        return self.carry_out(sim, Plan(self, sim.stream, sim.seed))

    def carry_out(self, sim: Simulation, plan: Plan) -> Process:
        """The process that injects a plan's profiles, each at its times."""
        profile = self.profile if self.file is None else FakeUser.rate_from_file
        injector, fakes = Injector(sim, plan), dict[int, FakeUser]()
        again = len(plan.times) > 2  # Otherwise a fake's memory is freed once it has struck.
        for time, index, action in timetable(plan, sim):
            if time > sim.clock.time:
                injector.flush()
                yield sim.at(time)
            if action is Action.RATE_FILLERS:
                fakes[index] = FakeUser(injector, index)
                profile(fakes[index])
            elif action is Action.RATE_TARGETS:
                (fakes[index] if again else fakes.pop(index)).rate_targets()
            elif action is Action.RELENT:
                fakes[index].relent()
        injector.flush()


def named_apart(attacks: tuple[Attack, ...]) -> tuple[Attack, ...]:
    """Number the attacks that would otherwise share a name, and so their ids and draws."""
    named: dict[str, Attack] = {}
    for attack in attacks:
        name, copies = attack.name, 1
        while name in named:
            name = f"{attack.name}{(copies := copies + 1)}"
        named[name] = attack.model_copy(update={"name": name})
    return tuple(named.values())
