"""Finding a scenario: a built-in name, a TOML file or a Python script."""

import re
import runpy
import tomllib
from itertools import combinations, product
from os import PathLike
from pathlib import Path
from typing import Any

from engines.errors import InputError, unknown
from engines.settings import listed
from scenarios.framework.policies import IN_PYTHON, POLICY_KEYS, policy_from
from scenarios.framework.scenario import Scenario
from scenarios.framework.sources import anchored
from scenarios.framework.stored import FORMAT, SPELT_OUT, from_first_release, require_known_format
from scenarios.framework.unused import names_in, require_effect
from scenarios.scripts.attack import AttackScenario
from scenarios.scripts.audit import Audit
from scenarios.scripts.cold_start import ColdStart
from scenarios.scripts.dealings import Dealings
from scenarios.scripts.experts import Experts
from scenarios.scripts.feedback import Feedback
from scenarios.scripts.initial_trust import InitialTrust
from scenarios.scripts.market import MarketScenario
from scenarios.scripts.replay import Replay
from scenarios.scripts.screen import Screen
from scenarios.scripts.tournament import Tournament

SCENARIOS: dict[str, type[Scenario]] = {
    kind.name: kind
    for kind in (
        Replay,
        ColdStart,
        InitialTrust,
        AttackScenario,
        Feedback,
        Experts,
        Tournament,
        Audit,
        Screen,
        Dealings,
        MarketScenario,
    )
}


def load_scenario(source: str | PathLike[str] | Scenario, /, **settings: Any) -> Scenario:
    """A built-in scenario, a .toml file, a run folder or a .py script, with these settings.

    The keywords take the place of its own settings. One that could have no effect is refused.
    """
    scenario = _found(source, settings)
    _require_one_source(scenario, settings)
    require_effect(scenario, settings)
    return scenario


def _found(source: str | PathLike[str] | Scenario, settings: dict[str, Any]) -> Scenario:
    if isinstance(source, Scenario):
        return source.using(**settings)
    if str(source) in SCENARIOS:
        if settings.get("script_file"):
            raise InputError(f"Give {settings['script_file']} in place of {source}, to run it.")
        return SCENARIOS[str(source)](**settings)
    path = Path(source)
    if (path / "scenario.toml").is_file():
        path /= "scenario.toml"
    if path.suffix.lower() not in (".toml", ".py"):
        if path.is_file():
            raise InputError(f"{path} is no scenario. If it has ratings, give it as --data.")
        raise unknown("scenario", str(source), [*SCENARIOS, "a .toml file", "a .py script"])
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    if path.suffix.lower() == ".py":
        return _from_script(path, settings)
    try:
        return _from_toml(path, settings)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _from_toml(path: Path, changes: dict[str, Any]) -> Scenario:
    written = anchored(_parsed(path), path.parent)
    stored = written.keys() >= SPELT_OUT
    require_known_format(written.pop("format", FORMAT))
    if stored and "checksums" not in written:
        written = from_first_release(written)
    name, script = written.pop("scenario", None), _script(written.get("script_file"), changes)
    kind = type(script) if script else _built_in(name)
    own = kind(**_with_own_policies(written, script, changes))
    changed = own.using(**changes)
    if not stored:  # A stored file must run, whatever it spells out.
        _refuse_repeats(own, written)
        require_effect(changed, written, own)
    return changed


def _parsed(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(text := path.read_text("utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError("It is not UTF-8 text: save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        at = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(at[1]) - 1] if at else ""
        shown = f" in {line[:100]!r}" if line else ""  # Which shows a no-break space too.
        advice = " Put a path with backslashes in single quotes." if "\\" in line else ""
        raise InputError(f"It is not valid TOML: {error}{shown}.{advice}") from None


def _require_one_source(scenario: Scenario, given: dict[str, Any]) -> None:
    """Refuse a setting that is given under two names, or both fixed and varied."""
    varied = scenario.sweep.vary if scenario.sweep else {}
    for names in (given, varied):
        for one, other in combinations(names, 2):
            if scenario.place_of(one) == scenario.place_of(other):
                raise InputError(f"{one} and {other} are one setting, which is given twice.")
    for fixed, name in product(given, varied):
        if scenario.place_of(fixed) == scenario.place_of(name):
            raise InputError(f"{fixed} is both fixed and varied: leave out one of the two.")


def _refuse_repeats(scenario: Scenario, written: dict[str, Any]) -> None:
    """Refuse a setting that is written twice, even if once by itself and once in its table."""
    _require_one_source(scenario, written)
    tables = {scenario.place_of(name): value for name, value in written.items()}
    for group, key in tables:
        if key and key in names_in(tables.get((group, ""))):
            raise InputError(f"{key} is given twice, by itself and in {group}: leave out one.")


def _script(script: object, changes: dict[str, Any]) -> Scenario | None:
    """The script's scenario, if the user names that script too. The file may be a stranger's."""
    if allowed := changes.get("script_file"):
        if not Path(allowed).is_file():
            raise InputError(f"There is no script {allowed}.")
        return _from_script(Path(allowed), {})
    if script is not None:
        raise InputError(
            f"It would run the Python in {script}. If you trust that, allow it with "
            f"script_file={str(script)!r}."
        )
    return None


def _with_own_policies(
    written: dict[str, Any], script: Scenario | None, changes: dict[str, Any]
) -> dict[str, Any]:
    """The settings, with each policy that was made in Python taken from the script or changes."""
    if IN_PYTHON not in repr(written):
        return written
    own = list(script.policies) if script else []
    if script and script.sweep:
        own += [
            policy_from(each) for name in POLICY_KEYS for each in script.sweep.vary.get(name, ())
        ]
    sweep = written.get("sweep")
    for table in (written, sweep.get("vary", {}) if isinstance(sweep, dict) else {}):
        for key in POLICY_KEYS & table.keys():
            given = [changes[name] for name in POLICY_KEYS if name in changes]
            table[key] = (
                given[0] if given else [policy_from(one, own) for one in listed(table[key])]
            )
    return written


def _built_in(name: object) -> type[Scenario]:
    if name is None:
        raise InputError(f'It needs a line such as scenario = "attack" ({", ".join(SCENARIOS)}).')
    if str(name) not in SCENARIOS:
        raise unknown("scenario", str(name), SCENARIOS)
    return SCENARIOS[str(name)]


def _from_script(path: Path, changes: dict[str, Any]) -> Scenario:
    """Run the script. It sets `scenario`, or defines one subclass of Scenario."""
    names = runpy.run_path(str(path), run_name=(module := "trustsim_script"))
    kinds = [
        value
        for value in names.values()
        if isinstance(value, type) and issubclass(value, Scenario) and value.__module__ == module
    ]
    changes = {"script_file": str(path.resolve())} | changes
    if isinstance(names.get("scenario"), Scenario):
        return names["scenario"].using(**changes)  # type: ignore[no-any-return]
    if len(kinds) != 1:
        raise InputError(f"{path} must set `scenario`, or define one subclass of Scenario.")
    return kinds[0](**changes)
