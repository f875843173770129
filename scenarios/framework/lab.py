"""What a scenario's script is given, to run simulations and record what they show."""

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import pandas as pd

from engines.compute.arrays import Flags, Floats
from engines.policy import Policy
from principals.prediction.crew import Crew
from principals.simulation import Intervention, Simulation
from principals.stream import Stream
from scenarios.framework.by_member import Parts, members_of, parts_of, split, with_members
from scenarios.measures.accuracy import accuracy, accuracy_over_time
from scenarios.runs.charts import Chart, member_charts
from scenarios.runs.result import Result

if TYPE_CHECKING:
    from scenarios.sweeps.journal import Journal

Memory = dict[Hashable, Any]
Value = TypeVar("Value")
Accuracy = tuple[pd.DataFrame, dict[str, float]]  # By window, and overall.


class Lab:
    """What a scenario's script is given: it simulates, and adds to the result.

    Attributes:
        result: What has been recorded so far.
        stream: The ratings that simulations replay.
        seed, windows: The scenario's.
        crew: Who does the work, if not this machine's threads.
        journal: Where a scenario that `resumes` keeps its finished parts, if it has a run folder.
    """

    def __init__(
        self,
        result: Result,
        stream: Stream,
        seed: int,
        windows: int,
        always: Sequence[Intervention],
        crew: Crew | None,
        memory: Memory,
        journal: "Journal | None" = None,
    ) -> None:
        self.result, self.journal = result, journal
        self.stream = stream  # A script that reorders the events puts its own here.
        self.seed, self.windows = seed, windows
        self._always, self.crew, self._memory = always, crew, memory
        self._summary = result.summary  # As `summarise` left it. A script may put in its own.
        self._parts: dict[Hashable, Parts] = {}  # By the index of its row.

    def simulate(
        self, policy: str | Policy, *interventions: Intervention, until: int | None = None
    ) -> Simulation:
        """The stream with these interventions, run to its end or through so many of its events."""
        processes = (*interventions, *self._always)
        sim = Simulation(
            self.stream, policy, interventions=processes, seed=self.seed, crew=self.crew
        )
        return sim.run(None if until is None else sim.position_at(until))

    def remembered(self, what: Hashable, compute: Callable[[], Value]) -> Value:
        """`compute()`, unless a run of the same sweep has done so. `what` must say all it needs."""
        key = (self.stream.fingerprint, self.seed, self.windows, repr(self._always), what)
        if key not in self._memory:
            self._memory[key] = compute()
        return self._memory[key]  # type: ignore[no-any-return]

    def predictions(self, sim: Simulation) -> Floats:
        """The predictions for the stream's own events."""
        return np.asarray(sim.answers()["prediction"][sim.genuine()])

    def yardstick(self) -> Floats:
        """What `bias` predicts without any intervention. It fills the gaps in `mae_all`."""
        simulate = partial(Simulation, self.stream, "bias", crew=self.crew)
        return self.remembered("bias", lambda: self.predictions(simulate().run()))

    def timeline(self, sim: Simulation, among: Flags | bool = True) -> pd.DataFrame:
        """Accuracy in equal windows of genuine events, over all of them or over some."""
        said = self.predictions(sim), self.yardstick()
        return accuracy_over_time(self.stream, self.windows, *said, among)

    def overall(self, sim: Simulation, among: Flags | bool = True) -> dict[str, float]:
        """Accuracy over all the genuine events, or over some."""
        return accuracy(self.stream.rating, self.predictions(sim), self.yardstick(), among)

    def accuracy(self, sim: Simulation, among: Flags | bool = True) -> Accuracy:
        """The `timeline`, and the accuracy `overall`."""
        return self.timeline(sim, among), self.overall(sim, among)

    def record(self, sim: Simulation, variant: str = "") -> dict[str, float]:
        """Keep the simulation and its timeline, and return its overall accuracy."""
        timeline, overall = self.accuracy(sim)
        self.keep(sim, variant)
        self.add("timeline", timeline, policy=sim.policy.label, variant=variant)
        parts = {name: self.overall(sim, own[self.stream.user]) for name, own in members_of(sim)}
        return split(overall, parts)

    def keep(self, sim: Simulation, variant: str = "") -> None:
        """Have the run folder hold this simulation's predictions, and its members' accuracy."""
        self.result.simulations[sim.policy.label, variant] = sim
        for member, users in members_of(sim):
            timeline = self.timeline(sim, users[self.stream.user])
            self.add("by_member", timeline, policy=sim.policy.label, variant=variant, member=member)

    def close(self) -> None:
        """Add what mixed communities get, once the script has drawn its finding."""
        if self._parts and self.result.summary is self._summary:
            self.result.summary = with_members(self._summary, self._parts)
        if "by_member" in self.result.tables:
            self.plot(*member_charts())

    def add(self, table: str, rows: pd.DataFrame, **labels: object) -> None:
        """Add rows to one of the result's tables, with columns of labels in front."""
        rows = rows.assign(**labels)[[*labels, *rows.columns.drop(list(labels), errors="ignore")]]
        self.result.tables[table] = _joined(self.result.tables.get(table), rows)

    def summarise(self, **row: object) -> None:
        """Add a row to the summary: labels as text, measures as numbers."""
        self.result.summary = self._summary = _joined(self.result.summary, pd.DataFrame([row]))
        if parts := parts_of(row):
            self._parts[self._summary.index[-1]] = parts

    def plot(self, *charts: Chart) -> None:
        self.result.charts.extend(charts)

    def mark(self, position: int, label: str) -> None:
        self.result.marks.append((position, label))

    def note(self, text: str) -> None:
        if text not in self.result.notes:
            self.result.notes.append(text)


def _joined(table: pd.DataFrame | None, rows: pd.DataFrame) -> pd.DataFrame:
    parts = [rows] if table is None or table.columns.empty else [table, rows]
    return pd.concat(parts, ignore_index=True)
