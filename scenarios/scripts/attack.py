"""Inject fake profiles, and follow their effect beside a clean twin."""

import logging
import math
from collections.abc import Hashable, Iterator
from typing import Annotated, ClassVar

import pandas as pd
from pydantic import AfterValidator, BaseModel, Field

from engines.errors import InputError
from engines.policy import Policy
from engines.settings import Several
from principals.moments import events_before
from principals.simulation import Intervention
from scenarios.attacks import profiles
from scenarios.attacks.attack import Attack, named_apart
from scenarios.attacks.plan import Plan
from scenarios.attacks.settings import OF_DRAWN_TARGETS
from scenarios.detectors.detection import detection_findings, record_detection
from scenarios.detectors.detector import Detector, Method, Watch
from scenarios.framework.by_member import split
from scenarios.framework.lab import Lab
from scenarios.framework.scenario import Policies, Scenario, policies_named
from scenarios.framework.twins import exposure_summary, run_twins, worst
from scenarios.measures.exposure import COHORTS, Measuring
from scenarios.runs.charts import Chart, accuracy_charts, over_time
from scenarios.runs.notation import counted, in_a_row

Attacks = Annotated[Several[Attack], Field(min_length=1), AfterValidator(named_apart)]
TWIN_SETTINGS = {"name", "file", "intent", "at", "targets", *OF_DRAWN_TARGETS}


class AttackScenario(Scenario):
    """How far fake profiles move the predictions and lists of veterans and of newcomers."""

    name = "attack"
    headline = ("newcomers_shift", "veterans_shift", "newcomers_hit_ratio")
    parts: ClassVar[dict[str, type[BaseModel]]] = Scenario.parts | {
        "attacks": Attack,
        "measuring": Measuring,
        "watch": Watch,
    }

    policies: Policies = policies_named("trust", "mf", "robust")
    attacks: Attacks = (Attack(),)
    measuring: Measuring = Measuring()
    detectors: Several[Method] = Field((), description="Any of rdma, pca, item-window and lockstep")
    watch: Watch = Watch()

    def script(self, lab: Lab) -> str:
        openings = {attack.name: self._announced(lab, attack) for attack in self.attacks}
        if self.watch != Watch() and not self.detectors:
            lab.note("No detector ran, so the detectors' settings did nothing: set `detectors`.")
        for policy in self.policies:
            self._compare(lab, policy)
        exposure = lab.result.tables["exposure"]
        lab.plot(*exposure_charts(exposure, self.measuring.top_n), *accuracy_charts())
        sentences = [
            sentence
            for name, opening in openings.items()
            for sentence in finding(
                opening, exposure[exposure["attack"] == name], lab, self.measuring.top_n
            )
        ]
        return " ".join([*sentences, *detection_findings(lab.result)])

    def unused(self) -> dict[str, str]:
        return {} if self.measuring.hit_sample else {"top_n": "without lists"}

    def watchers(self) -> tuple[Detector, ...]:
        methods = dict.fromkeys(self.detectors)
        return tuple(Detector(method=method, **dict(self.watch)) for method in methods)

    def interventions(self) -> tuple[Intervention, ...]:
        return (*self.attacks, *self.watchers(), *super().interventions())

    def twin(self) -> Hashable:
        aims = [
            (attack.model_dump(include=TWIN_SETTINGS), attack.profile is profiles.segment)
            for attack in self.attacks
        ]
        return repr((aims, self.model_dump(exclude={"attacks", "data"})))

    def _announced(self, lab: Lab, attack: Attack) -> str:
        """Announce the attack, and return the words with which its finding opens."""
        announce(lab, plan := Plan(attack, lab.stream, self.seed))
        if self.detectors and plan.start <= events_before(self.watch.trained, lab.stream):
            raise InputError(
                f"Detectors must take their thresholds before the attack at event "
                f"{plan.start:,}: set an earlier `trained`."
            )
        own = f" ({attack.name}, on top of the other attacks)" * (len(self.attacks) > 1)
        return (
            f"An attack by {counted(len(plan.ids), 'fake account')}{own} moves the predicted "
            f"rating of its {counted(len(plan.targets), 'target')}"
        )

    def _compare(self, lab: Lab, policy: Policy) -> None:
        twins = run_twins(lab, policy, self.attacks, self.measuring, self.watchers())
        overall = lab.record(twins.attacked, "attacked")
        if twins.clean:
            lab.keep(twins.clean, "clean")
        timeline, clean = twins.clean_accuracy
        lab.add("timeline", timeline, policy=policy.label, variant="clean")
        overall |= {f"clean_{name}": clean[name] for name in ("coverage", "mae", "mae_all")}
        overall |= record_detection(lab, twins, self.watchers())
        lab.add("exposure", twins.exposure, policy=policy.label)
        for member, exposure in twins.members.items():
            lab.add("exposure", exposure, policy=f"{member} in {policy.label}")
        for attack in self.attacks:
            figures, *parts = (
                exposure_summary(table[table["attack"] == attack.name])
                for table in (twins.exposure, *twins.members.values())
            )
            figures = split(figures, dict(zip(twins.members, parts, strict=True)))
            name = attack.name if len(self.attacks) > 1 else ""
            lab.summarise(policy=policy.label, attack=name, **figures, **overall)


def announce(lab: Lab, plan: Plan) -> None:
    """Mark the attack on the charts and note what it does. Its size is also logged at once."""
    attack, kind = plan.attack, plan.attack.kind
    lab.mark(plan.start, f"{kind} attack")
    if attack.schedule != "burst":
        wakes = attack.schedule == "sleeper"
        lab.mark(plan.end, "sleepers wake" if wakes else f"{attack.schedule} ends")
    size = (
        f"The attack ({kind}) adds up to {plan.ratings:,} fake ratings to the {len(plan.stream):,} "
        f"genuine ones ({plan.ratings / len(plan.stream):.1%}), from "
        f"{counted(len(plan.ids), 'account')} with up to {counted(plan.fillers, 'filler')} each."
    )
    logging.getLogger("trustsim").info(size)
    lab.note(
        f"{size} They {attack.intent} {_titled(plan)} "
        f"({attack.schedule}, from event {plan.start:,})."
    )
    note_targets(lab, plan)


def note_targets(lab: Lab, plan: Plan) -> None:
    """Say where the targets may not be those that the user expects."""
    if plan.from_file and not plan.attack.targets:
        lab.note(
            f"Every profile in {plan.attack.kind} gives {plan.aim:g} to the items "
            f"{plan.target_names}, so these count as its targets. If they are not the ones meant, "
            "name the `targets`."
        )
    if plan.stand_ins:
        (fewest, most), counts = plan.attack.target_ratings, plan.known.counts[plan.targets]
        lab.note(
            f"Too few items had {fewest:g} to {most:g} ratings and room to move, so the targets "
            f"are the nearest, with {counted(pd.Series(counts), 'rating')}."
        )


def finding(opening: str, exposure: pd.DataFrame, lab: Lab, top_n: int) -> Iterator[str]:
    """The sentences about one attack: each policy's worst shift, and then each cohort's."""
    policies = dict(tuple(exposure.dropna(subset="shift").groupby("policy", sort=False)))
    if not policies:
        yield f"{opening} by an unknown amount, since nobody is left to ask."
        return
    worsts = [f"{worst(own['shift']):+z.2f} under {policy}" for policy, own in policies.items()]
    scale = lab.stream.scale
    yield (
        f"{opening} by up to {in_a_row(worsts)}, in points on the scale {scale.low:g} to "
        f"{scale.high:g}."
    )
    for policy, own in policies.items():
        shifts = {cohort: worst(own["shift"][own["cohort"] == cohort]) for cohort in COHORTS}
        moved = [f"{x:+z.2f} for {cohort}" for cohort, x in shifts.items() if not math.isnan(x)]
        kept = own["list_overlap"].min() if "list_overlap" in own else math.nan
        lists = f", and {kept:.0%} of a clean top {top_n} remains" * (not math.isnan(kept))
        yield f"Under {policy}, at worst, it is {in_a_row(moved)}{lists}."


def exposure_charts(exposure: pd.DataFrame, top_n: int) -> list[Chart]:
    curves = [
        ("shift", "How far fakes move their targets' predicted rating", "Attacked less clean"),
        ("hit_ratio", f"Hit ratio@{top_n}", "Lists that hold a given target"),
        ("list_overlap", "List overlap", f"Share of the clean top {top_n} that remains"),
        ("fake_weight", "Infiltration of predictions", "Fakes' share of the targets' weight"),
        ("fake_edges", "Infiltration of the web of trust", "Fakes' share of top-5 edges"),
    ]
    panel = "attack" if exposure["attack"].nunique() > 1 else None
    return [
        over_time(
            y.replace("_", "-"), title, "exposure", y, label,
            dash="cohort", panel=panel, percent=y != "shift",
        )
        for y, title, label in curves
        if y in exposure
    ]  # fmt: skip


def _titled(plan: Plan) -> str:
    titles, ids = plan.stream.titles, plan.item_ids[plan.targets]
    if all(titles.get(name, name) in (name, f"Item {name}") for name in ids):
        return f"the items {plan.target_names}"
    return in_a_row([f"{titles.get(name, name)} (item {name})" for name in ids])
