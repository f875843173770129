"""A scenario: data, policies, and a script of interventions and measures."""

from abc import abstractmethod
from collections.abc import Hashable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self

import pandas as pd
from pydantic import BaseModel, Field, PlainValidator, PrivateAttr

from engines.errors import InputError, unknown
from engines.mixed import Mixed
from engines.policies import POLICIES
from engines.policy import Policy
from engines.settings import Settings, Several, listed
from principals.prediction.crew import Crew
from principals.simulation import Intervention
from principals.stream import Stream, require_streams
from scenarios.attacks.attack import allowing_unused_settings
from scenarios.data.datasets import SYNTHETIC, dataset_named
from scenarios.data.ratings import read_ratings
from scenarios.data.synthetic import SyntheticCommunity
from scenarios.framework.checksums import areas_checksum, file_checksum, require_unchanged
from scenarios.framework.lab import Lab, Memory
from scenarios.framework.policies import Policies as Policies
from scenarios.framework.policies import notes_on_repeating, policy_from
from scenarios.framework.policies import policies_named as policies_named
from scenarios.framework.sources import Arrival, FileName, Reading, anchored, as_text, files_in
from scenarios.framework.unused import attacks_of, unused_settings
from scenarios.runs.result import Result, provenance
from scenarios.sweeps.settings import Sweep

if TYPE_CHECKING:
    from scenarios.sweeps.journal import Journal

SHAPE_THE_DATA = {"data", "seed", "reading", "synthetic", *Reading.model_fields}


def _data(value: Any) -> str | Stream | pd.DataFrame:
    if not isinstance(value := as_text(value), str | Stream | pd.DataFrame):
        raise InputError(f"data must be a file, a data set's name or a stream, not {value!r:.80}.")
    return value


class Scenario(Settings):
    """Subclass it, add settings as fields, and write `script`.

    Besides its own fields a scenario takes the settings of its parts: `k=5` goes to each policy
    that has a k, `scale=` to the reader, and `"synthetic.users"` to that table.
    """

    name: ClassVar[str]
    headline: ClassVar[tuple[str, ...]] = ("mae_all", "coverage")  # The measures a sweep plots.
    resumes: ClassVar[bool] = False  # Whether its script keeps finished parts in `lab.journal`.
    parts: ClassVar[dict[str, type[BaseModel]]] = {"reading": Reading}

    data: Annotated[Any, PlainValidator(_data)] = Field(
        "synthetic", description="A file or a data set"
    )
    seed: int = Field(0, ge=0, lt=2**63, description="Fixes every draw")
    checksum: str | None = Field(None, description="Refuse ratings other than these")
    checksums: dict[str, str] = Field({}, description="Refuse other input files, if changed")
    windows: int = Field(50, ge=1, le=100_000, description="Points on the timeline")
    policies: Policies = policies_named("trust")
    reading: Reading = Reading()
    synthetic: SyntheticCommunity | None = Field(None, description="Such as synthetic.users=100")
    arrivals: Several[Arrival] = Field((), description="Ratings added by hand")
    sweep: Sweep | None = Field(None, description="Run it over a grid of settings and seeds")
    script_file: FileName | None = Field(None, description="The Python file that defines it")
    _loose: dict[str, Any] = PrivateAttr({})  # Policy settings that were given by bare name.
    _checksum_seed: int = PrivateAttr(0)  # The seed with which `checksum` was taken.

    def __init__(self, /, **values: Any) -> None:
        own, loose = type(self)._routed(values)
        with (
            allowing_unused_settings()
        ):  # Another attack, or another cell of a sweep, may use them.
            super().__init__(**own)
        self._loose, self._checksum_seed = loose, self.seed

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls.name = cls.__dict__.get("name", cls.__name__)

    @abstractmethod
    def script(self, lab: Lab) -> str:
        """Run the simulations, record what they show, and return the finding in a sentence."""

    def interventions(self) -> tuple[Intervention, ...]:
        """What happens in the simulation that one steps through."""
        return self.arrivals

    def twin(self) -> Hashable | None:
        """A key that is equal for scenarios with one clean twin, which a sweep then runs once."""
        return None

    def draws(self) -> bool:
        """Whether the seed can matter on the same ratings. If not, a sweep runs one seed."""
        return True

    def unused(self) -> dict[str, str]:
        """Its settings that can have no effect beside the others, each with the reason."""
        return {}

    def using(self, /, **changes: Any) -> Self:
        """This scenario with some settings changed."""
        kept = dict(self)
        reshaped = SHAPE_THE_DATA & {name.partition(".")[0] for name in changes}
        if reshaped - {"seed", "items"} or (reshaped and dataset_named(self.data) is SYNTHETIC):
            kept["checksum"] = None
        if "data" in changes and dataset_named(changes["data"]) is not SYNTHETIC:
            kept["synthetic"] = None
        policies = listed(changes.get("policy", changes.get("policies", self.policies)))
        known = {name for policy in policies for name in policy_from(policy).fields}
        loose = {name: value for name, value in self._loose.items() if name in known}
        changed = type(self)(**(kept | loose | changes))
        if "checksum" not in changes:
            changed._checksum_seed = self._checksum_seed
        return changed

    def value_of(self, setting: str) -> Any:
        """A setting's value as it was read. Of several policies or attacks, the first's."""
        group, key = self.place_of(setting)
        return _part_of(getattr(self, group), key)

    @classmethod
    def default_of(cls, setting: str) -> Any:
        group, key = cls.place_of(setting)
        return _part_of(cls.model_fields[group].get_default(), key)

    @classmethod
    def place_of(cls, setting: str) -> tuple[str, str]:
        """The field that a setting goes to, and its name there if that is a table."""
        if setting in (*cls.model_fields, "policy"):
            return "policies" if setting == "policy" else setting, ""
        group, dot, key = setting.partition(".")
        if not dot:
            owners = (part for part, kind in cls.parts.items() if setting in kind.model_fields)
            group, key = next(owners, "policies"), setting
        if group not in cls.model_fields:
            raise unknown("setting", setting, cls.model_fields)
        return group, key

    @property
    def loose(self) -> dict[str, Any]:
        """The policy settings that go to whichever policies it is given."""
        return {name: value for name, value in self._loose.items() if value is not None}

    def community(self) -> SyntheticCommunity | None:
        """The synthetic community, if that is the data. By default it has the scenario's seed."""
        if dataset_named(self.data) is not SYNTHETIC:
            if self.synthetic:
                raise InputError("The `synthetic` settings apply only to the synthetic data.")
            return None
        chosen = self.synthetic.model_dump(exclude_unset=True) if self.synthetic else {}
        return SyntheticCommunity(**({"seed": self.seed} | chosen))

    def stream(self) -> Stream:
        """The ratings. Inputs that have changed since a stored run are refused."""
        stream = self._read(self.seed)
        if self.checksum not in (None, stream.checksum) and (
            # Another seed shuffles the same file into another stream.
            self.seed == self._checksum_seed
            or self.checksum != self._read(self._checksum_seed).checksum
        ):
            raise InputError(
                f"{stream.source.name} no longer has the ratings that this scenario was run on. "
                "Remove `checksum` from the scenario to run it on these."
            )
        if self.checksums:
            require_unchanged(self.checksums, self._other_checksums(stream))
        return stream

    def files(self) -> list[str]:
        """The input files that its settings name, besides the ratings."""
        apart = {"data", "script_file", "sweep", "policies"}
        return list(files_in(self.model_dump(mode="json", exclude=apart, fallback=repr)))

    def run(
        self,
        crew: Crew | None = None,
        stream: Stream | None = None,
        memory: Memory | None = None,
        journal: "Journal | None" = None,
    ) -> Result:
        stream = stream or self.stream()
        self._require_named_users(stream)
        result = Result(self.name, self.resolved(stream), provenance(stream), stream=stream)
        memory = {} if memory is None else memory
        lab = Lab(result, stream, self.seed, self.windows, self.arrivals, crew, memory, journal)
        result.finding = self.script(lab)
        lab.close()
        if not self.script_file:
            result.notes += notes_on_repeating(self.policies)
        for sentence in unused_settings([self]).values():
            lab.note(f"{sentence}.")
        return result

    def resolved(self, stream: Stream) -> dict[str, Any]:
        """Every setting, as plain values. `data` is left out if it is no file or name."""
        settings = self.model_dump(mode="json", exclude={"data", "synthetic", "sweep"})
        if isinstance(self.data, str):
            settings = {"data": self.data} | settings
        if community := self.community():
            own_seed = community.seed != self.seed
            settings["synthetic"] = community.model_dump(exclude=set() if own_seed else {"seed"})
        settings |= {"checksum": stream.checksum, "checksums": self._other_checksums(stream)}
        return anchored({"scenario": self.name} | settings, Path.cwd())

    def _require_named_users(self, stream: Stream) -> None:
        """Refuse a mixed community's policy for an id that nobody has."""
        named = {user for p in self.policies if isinstance(p, Mixed) for user in p.users}
        strangers = named - {arrival.user for arrival in self.arrivals}
        makers = tuple(f"{attack.name}-" for attack in attacks_of(self))
        files = filter(None, (attack.file_ratings for attack in attacks_of(self)))
        known = [ratings.user_ids for ratings in (stream, *files)]
        for user in sorted(strangers):
            if not (user.startswith(makers) or any(user in ids for ids in known)):
                raise InputError(f"{stream.source.name} has no user {user!r} to give a policy to.")

    def _read(self, seed: int) -> Stream:
        if not isinstance(self.data, Stream):
            source, strict = self.community() or self.data, self.checksum is None  # Or it has run.
            return read_ratings(source, seed=seed, strict=strict, **dict(self.reading))
        if self.reading != Reading():
            raise InputError("A stream has been read already: give read_ratings those options.")
        require_streams(self.data)
        return self.data

    def _other_checksums(self, stream: Stream) -> dict[str, str]:
        checksums = {file: file_checksum(file) for file in self.files()}
        found_unasked = stream.areas and not (self.reading.items or stream.source.synthetic)
        if found_unasked and isinstance(self.data, str):
            data = anchored({"data": self.data}, Path.cwd())["data"]
            checksums[f"The item file beside {data}"] = areas_checksum(stream)
        return checksums

    @classmethod
    def _routed(cls, values: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        """The values by field, with bare names put in their tables, and the policies' apart."""
        if "policy" in values:
            values["policies"] = values.pop("policy")
        own = {name: value for name, value in values.items() if name in cls.model_fields}
        loose = {}
        for name, value in values.items():
            if name in own:
                continue
            group, key = cls.place_of(name)
            present = own.get(group, cls.model_fields[group].get_default())
            if group == "policies":
                own[group], loose[key] = cls._with_policy_setting(present, key, value), value
            elif isinstance(present, list | tuple):
                own[group] = [_changed(group, part, key, value) for part in present]
            else:
                own[group] = _changed(group, present, key, value)
        return own, loose

    @classmethod
    def _with_policy_setting(cls, present: Any, name: str, value: Any) -> list[Policy]:
        policies = [policy_from(policy) for policy in listed(present)]
        if not any(name in policy.fields for policy in policies):
            if any(name in policy.fields for policy in POLICIES.values()):
                names = " or ".join(dict.fromkeys(policy.name for policy in policies))
                raise InputError(f"{name!r} is a setting of other policies, but not of {names}.")
            tables = [cls.model_fields, *(policy.fields for policy in policies)]
            tables += [kind.model_fields for kind in cls.parts.values()]
            raise unknown("setting", name, {known for table in tables for known in table})
        return [p.using(**{name: value}) if name in p.fields else p for p in policies]


def _part_of(value: Any, key: str) -> Any:
    if not key:
        return value
    tables = (
        part.settings if isinstance(part, Policy) else dict(part or {}) for part in listed(value)
    )
    return next((table[key] for table in tables if key in table), None)


def _changed(group: str, part: Any, name: str, value: Any) -> dict[str, Any]:
    if isinstance(part, BaseModel):
        part = {field: getattr(part, field) for field in part.model_fields_set}
    if not isinstance(part, Mapping | None):
        raise InputError(f"{group} is not a table of settings, so it has no {name!r}.")
    return {**(part or {}), name: value}
