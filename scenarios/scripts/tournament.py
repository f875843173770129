"""Every policy against every attack."""

import logging
from collections.abc import Iterator
from functools import partial
from itertools import product
from typing import Annotated, Any, ClassVar, Literal

import pandas as pd
from pydantic import AfterValidator, BaseModel, Field, PlainSerializer

from engines.errors import InputError, unknown
from engines.policies import BUILT_IN, POLICIES
from engines.policy import Policy
from engines.settings import Several
from scenarios.attacks.attack import Attack, LenientAttack
from scenarios.attacks.placebo import placebo
from scenarios.attacks.plan import Plan
from scenarios.attacks.settings import AUTO, Filler, Size
from scenarios.framework.lab import Lab
from scenarios.framework.policies import is_control
from scenarios.framework.scenario import Policies, Scenario, policies_named
from scenarios.framework.sources import FileName
from scenarios.framework.twins import note_sampling
from scenarios.measures.exposure import Fallback, Measuring, Survey
from scenarios.scripts.attack import note_targets
from scenarios.tournament.comparison import Comparison
from scenarios.tournament.games import Game, contenders, play
from scenarios.tournament.tables import record

CLASSIC = ("trust", "calibrated", "robust", "user-knn", "item-knn", "mf")
DISTINCT = (*CLASSIC, "vouched")  # The classic protocol would replace the lists of `vouched`.
USUAL_PROFILES = ("random", "average", "popular", "bandwagon", "love-hate", "bare", "placebo")
# What a tournament varies, and so what the `attack` that its games share cannot set.
AXES = ("profile", "file", "intent", "schedule", "filler")
EVERYONE = 10**9
MOST_GAMES = 100_000


def _refuse_axes(attack: LenientAttack) -> LenientAttack:
    for axis in attack.model_fields_set.intersection(AXES):
        raise InputError(f"A tournament takes `{axis}` as its own setting, not in `attack`.")
    return attack


SharedAttack = Annotated[
    LenientAttack,
    AfterValidator(_refuse_axes),
    PlainSerializer(lambda attack: attack.model_dump(mode="json", exclude=set(AXES))),
]


class Tournament(Scenario):
    """Policies by attacks over seeds, with intervals and paired tests: the table for a paper."""

    name = "tournament"
    headline = ("worst_shift", "rmse_all")
    parts: ClassVar[dict[str, type[BaseModel]]] = Scenario.parts | {"attack": Attack}

    policies: Policies = policies_named(*DISTINCT)
    protocol: Literal["stream", "classic"] = Field(
        "stream", description="classic: attack after all ratings, ask everyone, rank by prediction"
    )
    profile: Several[str] = Field(USUAL_PROFILES, description="Attack profiles")
    file: Several[FileName] = Field((), description="Files of ready-made profiles")
    intent: Several[str] = Field(("push",), min_length=1, description="push, nuke or both")
    schedule: Several[str] = Field(("burst",), min_length=1, description="Attack schedules")
    filler: Several[Filler] = Field((AUTO,), min_length=1, description="auto, shares or counts")  # type: ignore[arg-type]
    size: Several[Size] = Field((), description="Fake users, as shares. By default 5%")
    profiles: Several[int] = Field((), description="Fake users, as counts, in place of `size`")
    attack: SharedAttack = LenientAttack()
    seeds: int = Field(5, ge=1, le=1000, description="Draws of targets, profiles and users")
    against: str | None = Field(
        None, description="The policy to test against. By default the first"
    )
    checkpoints: int = Field(10, ge=1, le=1000, description="After the one at injection")
    sample: int | None = Field(
        None, ge=1, description="Users asked a cohort: 100, or classic's all"
    )
    hit_sample: int | None = Field(None, ge=0, description="Lists a cohort: 20, or classic's all")
    top_n: int = Field(10, ge=1, description="The length of a list")
    fallback: Fallback = "bias"
    tolerance: float = Field(0.2, ge=0, description="A small shift, in fifths of the scale")

    def __init__(self, /, **values: Any) -> None:
        if not values.keys() & {"policy", "policies"}:
            usual = CLASSIC if values.get("protocol") == "classic" else DISTINCT
            values["policies"] = (*usual, *(name for name in POLICIES if name not in BUILT_IN))
        if values.get("file"):
            values.setdefault("profile", ())
        super().__init__(**values)

    def model_post_init(self, context: Any) -> None:
        labels = [policy.label for policy in self.policies]
        if self.against not in (None, *labels):
            raise unknown("policy to test against", str(self.against), labels)
        if self.size and self.profiles:
            raise InputError("`size` and `profiles` both say how many fakes there are: give one.")
        if self.protocol == "classic" and self.schedule != ("burst",):
            raise InputError("The classic protocol attacks after all ratings, so only in a burst.")
        if not 0 < (games := len(self.attacks()) * self.seeds * len(labels)) <= MOST_GAMES:
            raise InputError(f"A tournament has 1 to {MOST_GAMES:,} games, not {games:,}.")

    def attacks(self) -> dict[str, Attack]:
        """Each combination, under a label of its profile or file and whatever else varies."""
        axes = {name: getattr(self, name) for name in (*AXES[2:], "size", "profiles")}
        axes = {name: values for name, values in axes.items() if values}
        sources = [("profile", name) for name in self.profile] + [("file", f) for f in self.file]
        shared = dict(self.attack) | ({"at": 1.0} if self.protocol == "classic" else {})
        attacks: dict[str, Attack] = {}
        for (kind, source), *values in product(sources, *axes.values()):
            chosen = {kind: source} | dict(zip(axes, values, strict=True))
            attack = Attack.of_those_that_apply(**(shared | chosen))
            varying = [axis for axis in axes if len(axes[axis]) > 1 and axis not in attack.unused()]
            label = " ".join([attack.kind, *(_in_words(axis, chosen[axis]) for axis in varying)])
            if attacks.setdefault(label, attack).file != attack.file:
                raise InputError(f"Two files are called {attack.kind}: rename one.")
        return dict(sorted(attacks.items(), key=lambda pair: self.intent.index(pair[1].intent)))

    def unused(self) -> dict[str, str]:
        first, *others = (attack.unused() for attack in self.attacks().values())
        unused = {name: why for name, why in first.items() if all(name in each for each in others)}
        unused.pop("profile", None)
        if self.protocol == "classic":
            unused |= dict.fromkeys(("at", "checkpoints"), "under the classic protocol")
        if self.hit_sample == 0:
            unused["top_n"] = "without lists"
        if self.seeds == 1 or len(self.policies) == 1:
            unused["against"] = "without several policies and seeds"
        return unused

    def script(self, lab: Lab) -> str:
        policies, measuring = self._ranked(lab), self._measuring()
        games, rows = zip(*self._games(lab, measuring), strict=True)
        table = pd.DataFrame(rows)
        logging.getLogger("trustsim").info(size := _size_of(table, len(lab.stream)))
        lab.note(size)
        exposure, accuracy = play(lab, policies, games)
        note_sampling(lab, exposure, measuring)
        against = self.against or policies[0].label
        controls = [name for policy in filter(is_control, policies) for name in contenders(policy)]
        comparison = Comparison(
            exposure, table, accuracy, controls, against, measuring, lab.stream, self.protocol
        )
        record(lab, comparison)

        policy = policies[0]
        if (moved := comparison.most_moved()) is not None:
            policy = next(policy for policy in policies if moved["policy"] in contenders(policy))
            game = next(game for game in games if game.label == moved["attack"])
            plan = Plan(game.attack, lab.stream, game.seed)
            attacked = lab.simulate(policy, partial(game.attack.carry_out, plan=plan))
            lab.keep(attacked, f"attacked by {game.label}")
        lab.keep(lab.simulate(policy), "clean")
        return comparison.finding(self.tolerance * lab.stream.scale.unit)

    def _ranked(self, lab: Lab) -> list[Policy]:
        if self.protocol == "stream":
            return list(self.policies)
        if self.loose.get("rank", "prediction") != "prediction":
            raise InputError("The classic protocol ranks by prediction: leave `rank` out.")
        return [policy.using(rank="prediction") for policy in self.policies]

    def _measuring(self) -> Measuring:
        sample, hit_sample = (100, 20) if self.protocol == "stream" else (EVERYONE, EVERYONE)
        return Measuring(
            checkpoints=self.checkpoints,
            sample=self.sample or sample,
            hit_sample=hit_sample if self.hit_sample is None else self.hit_sample,
            top_n=self.top_n,
            trust_edges=False,
            fallback=self.fallback,
        )

    def _games(self, lab: Lab, measuring: Measuring) -> Iterator[tuple[Game, dict[str, Any]]]:
        """Each attack with each seed, and its row of the table `attacks`."""
        surveys: dict[object, Survey] = {}
        first = self.seed * self.seeds  # So that a sweep's tournaments share no seed.
        for label, attack in self.attacks().items():
            for seed in ((first + n) % 2**63 for n in range(self.seeds)):
                plan = Plan(attack, lab.stream, seed)
                note_targets(lab, plan)
                survey = Survey(plan, measuring)
                survey = surveys.setdefault(survey.key, survey)
                row = {
                    "attack": label,
                    "seed": seed,
                    "control": attack.profile is placebo,
                    "accounts": len(plan.ids),
                    "fake_ratings": plan.ratings,
                    "target_count": len(plan.targets),
                    "targets": plan.target_names,
                }
                yield Game(label, attack, seed, survey, plan.injections), row
                asks_everyone = survey.asked.sum() == survey.listed.sum() == plan.known.users
                if plan.from_file and not attack.disguises and asks_everyone:
                    break  # Nothing is drawn, so another seed would be the same game.


def _in_words(axis: str, value: Any) -> str:
    if axis == "profiles":
        return f"{value} accounts"
    if axis == "size":
        return f"{value * 100:g}%"
    if axis == "filler" and value != AUTO:
        return f"{value * 100:g}% filler" if value <= 1 else f"{value:g} fillers"
    return f"{value} filler" if axis == "filler" else str(value)


def _size_of(attacks: pd.DataFrame, genuine: int) -> str:
    most = attacks.loc[attacks["fake_ratings"].idxmax()]
    return (
        f"The largest attack ({most['attack']}) adds up to {most['fake_ratings']:,} fake ratings "
        f"to the {genuine:,} genuine ones ({most['fake_ratings'] / genuine:.1%})."
    )
