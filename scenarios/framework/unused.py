"""Finding, and refusing, settings that would be accepted and then have no effect."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import product
from math import prod
from typing import TYPE_CHECKING, Any, NamedTuple

from engines.errors import InputError
from engines.policy import Policy
from scenarios.attacks.attack import Attack

if TYPE_CHECKING:
    from scenarios.framework.scenario import Scenario

MOST_CHECKED = 2000  # Combinations of a sweep's values.


class Use(NamedTuple):
    """What one scenario, policy or attack makes of a setting."""

    setting: str
    value: Any
    changed: bool
    reason: str | None  # Why it has no effect. None if it has.


def unused_settings(
    scenarios: Sequence["Scenario"], varied: Collection[str] = ()
) -> dict[str, str]:
    """A sentence for each setting whose value no policy, attack or scenario here acts on."""
    heeded, ignored = set(), {}
    doubtful = {setting for scenario in scenarios for setting in scenario.unused()}
    for scenario in scenarios:
        for setting, value, changed, reason in _uses(scenario, doubtful):
            if reason is None:
                heeded.add((setting, repr(value)))
            elif changed or setting in varied:
                ignored[setting, repr(value)] = reason
    return {
        setting: f"`{setting}` has no effect {reason}"
        for (setting, value), reason in ignored.items()
        if (setting, value) not in heeded
    }


def require_effect(scenario: "Scenario", given: Mapping[str, Any], *also: "Scenario") -> None:
    """Refuse a given setting that has no effect in any cell of any of the scenarios."""
    if not (names := set(names_in(given))):
        return
    unused = [_unused_in_every_cell(each) for each in (scenario, *also)]
    for name, sentence in unused[0].items():
        if name in names and all(name in others for others in unused):
            raise InputError(f"{sentence}: leave it out.")


def attacks_of(scenario: "Scenario") -> list[Attack]:
    """The attacks among its settings."""
    values = (value if isinstance(value, tuple) else (value,) for _, value in scenario)
    return [part for parts in values for part in parts if isinstance(part, Attack)]


def _uses(scenario: "Scenario", doubtful: set[str]) -> Iterator[Use]:
    if type(scenario).__module__.startswith("scenarios."):  # A user's may change its policies.
        for policy in scenario.policies:
            for member in policy.members:
                yield from _of_policy(member)
    for attack in attacks_of(scenario):
        reasons = attack.unused()
        for setting, chosen in attack:
            yield Use(setting, chosen, attack.changed(setting), reasons.get(setting))
    for setting in doubtful:
        value, reason = scenario.value_of(setting), scenario.unused().get(setting)
        yield Use(setting, value, value != scenario.default_of(setting), reason)


def _of_policy(policy: Policy) -> Iterator[Use]:
    settings, reasons = policy.settings, {}
    if settings.get("select") == "threshold":
        reasons["k"] = f"on {policy.name}, which hears every rater above `threshold`"
    elif "select" in settings:
        reasons["threshold"] = f"on {policy.name} without select=threshold"
    for setting in settings.keys() & {"k", "threshold"}:
        changed = settings[setting] != policy.fields[setting].default
        yield Use(setting, settings[setting], changed, reasons.get(setting))


def _unused_in_every_cell(scenario: "Scenario") -> dict[str, str]:
    varied = scenario.sweep.vary if scenario.sweep else {}
    if prod(map(len, varied.values())) > MOST_CHECKED:
        return {}
    cells = [] if varied else [scenario]
    for values in product(*varied.values()) if varied else ():
        with suppress(InputError):  # The sweep lists it among its failures.
            cells.append(scenario.using(**dict(zip(varied, values, strict=True))))
    return unused_settings(cells, set(names_in(varied)))


def names_in(value: Any) -> Iterator[str]:
    """The bare names of the settings in these tables, at any depth."""
    if isinstance(value, Mapping):
        yield from (str(name).rpartition(".")[2] for name in value)
        value = list(value.values())
    for part in value if isinstance(value, list | tuple) else ():
        yield from names_in(part)
