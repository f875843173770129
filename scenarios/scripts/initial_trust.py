"""Compare the ways to give users trust before any has been earned."""

import re
from collections.abc import Iterator
from typing import Annotated, Any, ClassVar, Literal, NamedTuple

import numpy as np
from pydantic import BaseModel, Field, PrivateAttr

from engines.compute.arrays import Floats
from engines.errors import InputError
from engines.policy import Policy
from engines.seeds import random_stream
from engines.settings import Several
from principals.moments import Time, events_before
from principals.prediction.seam import Questions
from principals.simulation import Intervention, Simulation
from scenarios.attacks.attack import Attack
from scenarios.attacks.plan import Plan
from scenarios.data.datasets import dataset_named
from scenarios.data.trust import TrustStatements, read_statements
from scenarios.framework.eigentrust import EigenTrust
from scenarios.framework.lab import Lab
from scenarios.framework.priors import (
    MoleTrust,
    Propagation,
    StatedTrust,
    require_initial_trust,
    shuffled,
)
from scenarios.framework.scenario import Scenario
from scenarios.framework.sources import FileName
from scenarios.framework.twins import exposure_summary, note_sampling
from scenarios.measures.accuracy import accuracy, accuracy_over_time
from scenarios.measures.exposure import Fallback, Measuring, Survey, compared
from scenarios.measures.growth import by_profile_size, item_means, profile_sizes, ratings_needed
from scenarios.runs.charts import Chart
from scenarios.runs.notation import counted
from scenarios.scripts.attack import announce

COLD = 5  # A user with fewer ratings than this is cold.
SHUFFLED = ", shuffled"  # Ends the name of a control.
SHIFT_ALONE = Measuring(checkpoints=1, hit_sample=0, trust_edges=False)
SHIFTS = {
    "veterans_shift_at_injection": "veterans at injection",
    "veterans_shift": "veterans at the end",
    "newcomers_shift": "newcomers at the end",
}


class Start(NamedTuple):
    """One way to start trust: a policy with its beta, and any sources that overrule that."""

    name: str
    policy: Policy
    sources: tuple[Intervention, ...] = ()

    @property
    def is_control(self) -> bool:
        return self.name.endswith(SHUFFLED)

    @property
    def labels(self) -> dict[str, str]:
        clocks = (member.settings.get("beta_clock") for member in self.policy.members)
        clock = f"{next(filter(None, clocks))} clock"
        variant = self.name if self.sources else f"{self.name}, {clock}"
        family = "source" if self.sources else "beta"
        return {"variant": variant, "family": family, "start": self.name, "clock": clock}


class Scoring:
    """Scores each start's predictions on the same events: those of up to `sample` users.

    With initial trust, a prediction weighs every earlier rater of its item. So the work of
    scoring everyone would grow with the square of the users.
    """

    def __init__(self, lab: Lab, sample: int, cut: int, largest_profile: int) -> None:
        self.lab, stream = lab, lab.stream
        lots = random_stream(lab.seed, "scored").permutation(len(stream.user_ids))
        self.scored = lots[stream.user] < sample
        self.sizes, self.means = profile_sizes(stream), item_means(stream)
        self.early, self.small = np.arange(len(stream)) < cut, self.sizes <= largest_profile
        if not self.scored.all():
            lab.note(f"Accuracy is over the ratings of a sample of {counted(sample, 'user')}.")

    def record(self, sim: Simulation, **labels: str) -> dict[str, float]:
        """Add to the tables `timeline` and `growth`, and return the summary's figures."""
        lab, stream, scored = self.lab, self.lab.stream, self.scored
        said = self._predictions(sim), lab.yardstick()
        overall, cold, picking, rest = (
            accuracy(stream.rating, *said, scored & among)
            for among in (True, self.sizes < COLD, self.early, ~self.early)
        )
        growth = by_profile_size(stream, *said, self.sizes, self.means, scored & self.small)
        lab.add("timeline", accuracy_over_time(stream, lab.windows, *said, scored), **labels)
        lab.add("growth", growth, **labels)
        row = {name: overall[name] for name in ("coverage", "mae", "mae_all")}
        row |= {f"cold_{name}": cold[name] for name in row} | ratings_needed(growth)
        return row | {"pick_mae_all": picking["mae_all"], "rest_mae_all": rest["mae_all"]}

    def _predictions(self, sim: Simulation) -> Floats:
        if self.scored.all():
            return self.lab.predictions(sim)
        log, events = sim.community.log, np.flatnonzero(sim.genuine())[self.scored]
        predictions = np.full(len(self.scored), np.nan)
        answers = sim.ask(Questions(log.user[events], log.item[events], events))
        predictions[self.scored] = answers["prediction"]
        return predictions


class InitialTrust(Scenario):
    """What each kind of initial trust gains for new users, and what it concedes to an attack."""

    name = "initial-trust"
    headline = ("cold_coverage", "cold_mae_all", "newcomers_shift")
    parts: ClassVar[dict[str, type[BaseModel]]] = Scenario.parts | {
        "attack": Attack,
        "propagation": Propagation,
        "eigentrust": EigenTrust,
    }

    betas: Several[Annotated[float, Field(ge=0, le=1)]] = Field((0, 0.1, 0.5, 1), min_length=1)
    clocks: Several[Literal["user", "pair"]] = Field(("user", "pair"), min_length=1)
    statements: FileName | None = Field(None, description="A trust file, or a data set's own")
    trust_columns: str | None = Field(None, description="The roles of the trust file's columns")
    trust_scale: Several[float] | None = Field(None, description="The ends of its values")
    propagation: Propagation = Propagation()
    eigentrust: EigenTrust = EigenTrust()
    attack: Attack = Attack()
    fallback: Fallback = "bias"
    pick_until: Time = Field(0.5, description="The best is picked before this, and scored after")
    largest_profile: int = Field(20, ge=1, le=100_000, description="The last size recorded")
    sample: int = Field(20_000, ge=1, description="The most users whose ratings are scored")
    _said: TrustStatements | None = PrivateAttr(None)  # Read now: a worker may not have the file.

    def model_post_init(self, _: Any) -> None:
        for policy in self.policies:
            require_initial_trust(policy)
        dataset = dataset_named(self.data)
        if source := self.statements or (dataset and dataset.trust and dataset.name):
            options = self.trust_columns, self.reading.encoding, self.reading.dayfirst
            try:
                self._said = read_statements(source, *options, self.trust_scale)
            except InputError as error:  # Here `scale` and `columns` are the ratings'.
                raise InputError(re.sub(r"\b(scale|columns)=", r"trust_\1=", str(error))) from None

    def unused(self) -> dict[str, str]:
        settings = () if self._said else Propagation.model_fields
        return dict.fromkeys(settings, "without `statements`")

    def script(self, lab: Lab) -> str:
        stream = lab.stream
        if not 0 < (cut := events_before(self.pick_until, stream)) < len(stream):
            raise InputError("pick_until must leave ratings both before it and after it.")
        said, survey = self.statements_in(lab), self.survey(lab)
        scoring, findings = Scoring(lab, self.sample, cut, self.largest_profile), []
        for policy in self.policies:
            rows: list[dict[str, Any]] = []
            best: dict[str, Any] = {}
            for start in self.starts(policy, said):
                sim = lab.simulate(start.policy, *start.sources)
                row: dict[str, Any] = {"policy": policy.label, "variant": start.labels["variant"]}
                row |= scoring.record(sim, policy=policy.label, **start.labels)
                row |= self.shifts(lab, start, sim, survey) if survey else {}
                if not best or (
                    row["pick_mae_all"] < best["pick_mae_all"] and not start.is_control
                ):
                    best, best_sim = row, sim
                rows.append(row)
                lab.summarise(**row)
            lab.keep(best_sim, best["variant"])
            findings.append(finding(best, rows, cut / len(stream)))
        if said:
            lab.note("The shuffled statements are controls, and are never picked.")
        lab.note(f"Cold measures are over the ratings of users who had given under {COLD}.")
        lab.add("settings", lab.result.summary)
        lab.plot(*charts(survey is not None, said is not None))
        return " ".join(findings)

    def starts(self, policy: Policy, said: TrustStatements | None) -> Iterator[Start]:
        """Each beta under each clock, then each source of trust on top of the policy's own beta."""
        for clock in dict.fromkeys(self.clocks):
            for beta in sorted(set(self.betas)):
                yield Start(f"beta {beta:g}", policy.using(beta=beta, beta_clock=clock))
        sources: dict[str, Intervention] = {"EigenTrust": self.eigentrust}
        if said:
            reach = (self.propagation.depth, self.propagation.mole_threshold)
            for mark, statements in (("", said), (SHUFFLED, shuffled(said, self.seed))):
                sources[f"stated{mark}"] = StatedTrust(statements)
                sources[f"MoleTrust{mark}"] = MoleTrust(statements, *reach)
        for name, source in sources.items():
            yield Start(name, policy, (source,))

    def statements_in(self, lab: Lab) -> TrustStatements | None:
        if not self._said:
            return None
        said = self._said.among(lab.stream)
        for note in said.notes:
            lab.note(f"Trust file: {note}")
        if not ("timestamp" in said.frame and lab.stream.source.timed):
            lab.note(
                "With no dates to compare, every statement counts from the start, though it may "
                "have been made later."
            )
        return said

    def survey(self, lab: Lab) -> Survey | None:
        """Who is asked about the attack's targets. None if the data has no suitable targets."""
        targets = self.attack.targets or (lab.stream.item_ids[0],)
        # With named targets only the user's own mistakes raise, and those must not be caught.
        Plan(self.attack.model_copy(update={"targets": targets}), lab.stream, self.seed)
        try:
            plan = Plan(self.attack, lab.stream, self.seed)
        except InputError as error:
            lab.note(f"No shift was measured. {error}")
            return None
        announce(lab, plan)
        lab.result.marks.clear()  # The curves over time are those of the clean runs.
        return Survey(plan, SHIFT_ALONE.model_copy(update={"fallback": self.fallback}))

    def shifts(self, lab: Lab, start: Start, clean: Simulation, survey: Survey) -> dict[str, float]:
        attacked = lab.simulate(start.policy, self.attack, *start.sources)
        before, after = (survey.observe(sim, predicting=False) for sim in (clean, attacked))
        exposure = compared(before, after)
        note_sampling(lab, exposure, SHIFT_ALONE)
        measures = exposure_summary(exposure)
        return {name: measures[name] for name in SHIFTS}


def finding(best: dict[str, Any], rows: list[dict[str, Any]], share: float) -> str:
    """The start that was picked, beside the first of the grid and beside its own control."""
    name, error, first = best["variant"], best["rest_mae_all"], rows[0]
    sentences = [
        f"Under {best['policy']}, the best initial trust is {name}.",
        f"It was picked for the lowest error on the first {share:.0%} of the ratings.",
    ]
    if best is not first and error >= first["rest_mae_all"]:
        sentences[0] = f"Under {best['policy']}, {name} leads early, but its lead does not last."
    if best is not first:
        sentences.append(
            f"On the rest its error is {error:.4f}, against {first['rest_mae_all']:.4f} for "
            f"{first['variant']}."
        )
    for control in rows:
        if control["variant"] == name + SHUFFLED:
            doubt = ", so who trusts whom adds nothing" * (control["rest_mae_all"] <= error)
            sentences.append(
                f"With the statements shuffled it is {control['rest_mae_all']:.4f}{doubt}."
            )
    moves = [
        f"{best[measure]:+.2f} for {whom}"
        for measure, whom in SHIFTS.items()
        if not np.isnan(best.get(measure, np.nan))
    ]
    if moves:
        sentences.append(
            f"With it, fake profiles move the targets' predictions by {', '.join(moves)}."
        )
    return " ".join(sentences)


def charts(attacked: bool, stated: bool) -> list[Chart]:
    bars = {
        "cold_coverage": (f"Coverage of users with under {COLD} ratings", "Coverage"),
        "cold_mae_all": (f"Error for users with under {COLD} ratings", "MAE, bias filling gaps"),
    }
    if attacked:
        bars["veterans_shift_at_injection"] = ("The attack on veterans, at injection", "Shift")
        bars["newcomers_shift"] = ("The attack on newcomers, at the end", "Shift")
    curves = {
        "by profile size": ("growth", "profile_size", "Ratings in the user's profile"),
        "over time": ("timeline", "position", "Genuine events"),
    }
    families = {"beta": "for each beta", "source": "by source" if stated else "with EigenTrust"}
    return [
        Chart(
            y.replace("_", "-"), title, "settings", "variant", y, "Initial trust", label,
            kind="bar", colour="policy", percent=y == "cold_coverage",
        )
        for y, (title, label) in bars.items()
    ] + [
        Chart(
            f"{family} {y} {how}".replace(" ", "-"), f"{title} {how}, {which}", table,
            x, y, x_label, label, colour="start", dash="clock" if family == "beta" else None,
            panel="policy", where={"family": family}, percent=y == "coverage",
        )
        for how, (table, x, x_label) in curves.items()
        for family, which in families.items()
        for y, title, label in (("mae", "Error", "MAE"), ("coverage", "Coverage", "Coverage"))
    ]  # fmt: skip
