"""The format of stored scenario files: writing it, and reading what 0.1.0 wrote."""

from typing import Any

import tomli_w

from engines.errors import InputError
from engines.settings import listed
from principals.stream import MOST_EVENTS

FORMAT = 1  # Of scenario files and run folders.
SPELT_OUT = {"format", "seed", "windows", "arrivals", "policies", "reading"}  # If it is stored.


def scenario_toml(settings: dict[str, Any]) -> str:
    """The text of a scenario file, from `Scenario.resolved`."""
    return tomli_w.dumps({"format": FORMAT} | _without_none(settings))


def require_known_format(version: object) -> None:
    if str(version) != str(FORMAT):
        raise InputError(f"This trustsim reads format {FORMAT}, not {version!r}: upgrade it.")


def from_first_release(written: dict[str, Any]) -> dict[str, Any]:
    """The settings that 0.1.0 stored, as they must be given now."""
    tables = [policy for policy in listed(written["policies"]) if isinstance(policy, dict)]
    if isinstance(written["policies"], list) and not any("rank" in table for table in tables):
        written = {"rank": "prediction"} | written  # As its lists were ordered.
    if written.get("scenario") == "replay" and isinstance(lists := written.get("lists"), dict):
        ranked = written.get("ranking") or "area" in lists
        written["lists"] = ({"relevant": "rated"} if ranked else {}) | lists
    measured = {"fallback": "own-mean"}  # As its shifts were.
    if isinstance(written.get("measuring"), dict):
        written["measuring"] = measured | written["measuring"]
    if written.get("scenario") == "initial-trust":
        return measured | {"sample": MOST_EVENTS} | written  # It scored every user.
    if written.get("scenario") == "tournament":
        return measured | {"seeds": 1} | written
    return written


def _without_none(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _without_none(part) for name, part in value.items() if part is not None}
    return [_without_none(part) for part in value] if isinstance(value, list) else value
