"""A scenario's policies as settings: how they are typed, and how they are stored."""

from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Annotated, Any

from pydantic import AfterValidator, Field, PlainSerializer, PlainValidator

from engines.errors import InputError
from engines.mixed import Mixed, told_apart
from engines.models.model import Model
from engines.policies import BUILT_IN, LIBRARIES, POLICIES, policy_named
from engines.policy import ModelPolicy, Policy
from engines.settings import Settings, Several, listed
from engines.trust.random import RandomTrust

POLICY_KEYS = {"policy", "policies"}
IN_PYTHON = "made_in_python"  # In a stored policy that a name and settings cannot make again.


class _Mixture(Settings):
    """The table of a mixed community. `members` is for policies with settings of their own."""

    default: Any
    name: str = ""
    users: dict[str, Any] = Field({}, description="Policies by user id")
    shares: dict[str, Any] = Field({}, description="Shares by policy")
    members: Several[dict[str, Any]] = Field((), description="Each with `users` or a `share`")


def policy_from(value: Any, own: Iterable[Policy] = ()) -> Policy:
    """The policy that a name, a mixture's text, a table or an object stands for.

    own: policies made in Python, which a stored table may name.
    """
    if isinstance(value, Mapping) and "default" in value:
        return _mixed_from(value, own)
    if isinstance(value, Mapping) and isinstance(value.get("name"), str):
        settings = dict(value)
        name = settings.pop("name")
        return policy_named(_own(name, own) if settings.pop(IN_PYTHON, "") else name, **settings)
    if isinstance(value, str) and value not in POLICIES and {"+", "@"} & set(value):
        return _mixed_from_text(value)
    if not isinstance(value, str | Policy | Model | type):
        raise InputError(f"A policy is a name, or a table with a name, not {value!r:.80}.")
    return policy_named(value)


def policy_table(policy: Policy) -> dict[str, Any]:
    """The plain values from which `policy_from` makes the policy again."""
    table = {"name": policy.name} | {k: v for k, v in policy.settings.items() if _is_plain(v)}
    if not isinstance(policy, Mixed):
        return table if _goes_by_name(policy) else table | {IN_PYTHON: _description(policy)}
    tables = [policy_table(member) for member in policy.members]
    users: dict[int, list[str]] = {}
    for user, place in policy.users.items():
        users.setdefault(place, []).append(user)
    members = [tables[place] | {"users": ids} for place, ids in users.items()]
    members += [tables[place] | {"share": share} for place, share in policy.shares]
    if policy.name == policy.usual_name:  # It would outlive a change to the shares.
        del table["name"]
    return table | {"default": tables[0], "members": members}


def notes_on_repeating(policies: Iterable[Policy]) -> list[str]:
    """A note for each of the policies, or of their members, that a scenario file cannot make."""
    members = (member for policy in policies for member in policy.members)
    names = dict.fromkeys(member.name for member in members if not _goes_by_name(member))
    return [
        f"{name} came from Python, so scenario.toml alone cannot repeat this." for name in names
    ]


def is_control(policy: Policy) -> bool:
    """Whether anyone under it trusts at random, so that no finding should name it."""
    return any(issubclass(member.trust, RandomTrust) for member in policy.members)


def draws(policy: Policy) -> bool:
    """Whether the seed may change its predictions."""
    if isinstance(policy, Mixed):
        return bool(policy.shares) or any(map(draws, policy.members))
    return not policy.built_in or isinstance(policy, ModelPolicy) or policy.trust is RandomTrust


def _mixed_from_text(text: str) -> Mixed:
    default, *others = (part.strip() for part in text.split("+"))
    shares = dict(part.partition("@")[::2] for part in others)
    if "@" in default or not all(shares.values()) or len(shares) < len(others):
        raise InputError(
            f"Write a mixed community as the default policy, and then each other one with its "
            f"share, such as trust+robust@30%, not {text!r}."
        )
    return Mixed(default, shares=shares)


def _mixed_from(table: Mapping[str, Any], own: Iterable[Policy]) -> Mixed:
    mixture = _Mixture(**{k: v for k, v in table.items() if k in _Mixture.model_fields})
    users = {user: policy_from(choice, own) for user, choice in mixture.users.items()}
    shares: dict[Any, Any] = dict(mixture.shares)
    for member in map(dict, mixture.members):
        ids, share = member.pop("users", None), member.pop("share", None)
        if ids is None and share is None:
            raise InputError("Each of a mixed community's members needs `users` or a `share`.")
        policy = policy_from(member, own).using()  # A copy, to be a key of its own.
        users |= dict.fromkeys(map(str, listed(() if ids is None else ids)), policy)
        shares |= {} if share is None else {policy: share}
    settings = {k: v for k, v in table.items() if k not in _Mixture.model_fields}
    return Mixed(policy_from(mixture.default, own), users, shares, name=mixture.name, **settings)


def _own(name: str, own: Iterable[Policy]) -> Policy:
    registered = (policy for known, policy in POLICIES.items() if known not in BUILT_IN)
    for policy in (*own, *registered):
        for member in policy.members:
            if member.name == name and not _goes_by_name(member):
                return member
    raise InputError(
        f"The policy {name!r} was made in Python, so this file cannot make it again. Register it "
        "first, or give it as `policy`."
    )


def _goes_by_name(policy: Policy) -> bool:
    """Whether its name and its plain settings make the same policy in any process."""
    if policy.name in BUILT_IN or policy.name.partition(":")[0] in LIBRARIES:
        with suppress(InputError):
            plain = {k: v for k, v in policy.settings.items() if _is_plain(v)}
            named = policy_named(policy.name, **plain)
            return (_description(named), named.settings) == (_description(policy), policy.settings)
    return False


def _description(policy: Policy) -> str:
    if isinstance(policy, ModelPolicy):
        parts = [repr(policy.model)]
    else:
        kinds = (policy.trust, policy.risk, policy.ledger)
        parts = [f"{kind.__module__}.{kind.__name__}" for kind in kinds]
    objects = {k: v for k, v in policy.chosen.items() if v is not None and not _is_plain(v)}
    return ", ".join([*parts, *(f"{name}={value!r}" for name, value in objects.items())])


def _is_plain(value: Any) -> bool:
    """Whether TOML can hold it."""
    if isinstance(value, Mapping):
        return all(isinstance(key, str) and _is_plain(part) for key, part in value.items())
    if isinstance(value, list | tuple):
        return all(map(_is_plain, value))
    return isinstance(value, str | int | float)


def _told_apart(policies: tuple[Policy, ...]) -> tuple[Policy, ...]:
    if not policies:
        raise InputError("A scenario needs at least one policy.")
    labelled = told_apart(policies)
    label, copies = Counter(policy.label for policy in labelled).most_common(1)[0]
    if copies > 1:
        raise InputError(f"The policy {label!r} is listed twice. Give each a name of its own.")
    return labelled


PolicyChoice = Annotated[
    Policy, PlainValidator(lambda value: policy_from(value)), PlainSerializer(policy_table)
]
Policies = Annotated[Several[PolicyChoice], AfterValidator(_told_apart)]


def policies_named(*names: str) -> Any:
    """The default for a scenario's `policies`."""
    return Field(names, validate_default=True)
