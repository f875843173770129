"""Comparing a tournament's policies: means over the seeds, paired tests, and the finding."""

from collections.abc import Collection

import pandas as pd

from principals.stream import Stream
from scenarios.framework.lab import Accuracy
from scenarios.measures.exposure import Measuring
from scenarios.measures.significance import LEVEL, paired_tests
from scenarios.runs.notation import counted
from scenarios.sweeps.intervals import over_seeds

LISTS = ("hit_ratio", "clean_hit_ratio", "list_overlap")
PROTOCOLS = {
    "stream": "Genuine ratings go on after the attack starts. Shift is taken in the cohort and at "
    "the checkpoint where it is largest, and lists are measured over all of them.",
    "classic": "Attacks follow all genuine ratings, and lists are ranked by prediction. Nobody "
    "rates afterwards, which flatters a policy that learns its trust from later ratings.",
}


class Comparison:
    """The comparison of a tournament's policies.

    Args:
        exposure: By policy, attack, seed, checkpoint and cohort.
        attacks: By attack and seed: its size and targets, and whether it is a control.
        accuracy: Each policy's, when nobody attacks.
        controls: The policies that the finding must not name.
        against: The policy that the others are tested against.
        measuring, stream, protocol: How the games were played.

    Attributes:
        games: A row for each policy, attack and seed.
        cells: Their means over the seeds, with intervals. `harm` has those of real attacks.
        tests: The paired tests.
    """

    def __init__(
        self,
        exposure: pd.DataFrame,
        attacks: pd.DataFrame,
        accuracy: dict[str, Accuracy],
        controls: Collection[str],
        against: str,
        measuring: Measuring,
        stream: Stream,
        protocol: str,
    ) -> None:
        self.exposure, self.attacks, self.accuracy = exposure, attacks, accuracy
        self.against, self.top_n, self.stream = against, measuring.top_n, stream
        self.protocol = protocol
        self.games = by_game(exposure, attacks, list(accuracy))
        figures = [name for name in ("shift", *LISTS) if name in self.games]
        self.measures = [name for name in figures if name != "clean_hit_ratio"]
        span = stream.scale.high - stream.scale.low
        self.cells = over_seeds(self.games, ["policy", "attack"], figures, span)
        self.tests = paired_tests(self.games, against, self.measures)
        self.harm = self.cells[~self.cells["attack"].isin(attacks["attack"][attacks["control"]])]
        self._named = self.harm[~self.harm["policy"].isin(controls)]

    def most_moved(self) -> pd.Series | None:
        """The cell with the largest shift, controls apart."""
        worsts = self._worsts()
        return worsts.iloc[-1] if len(worsts) else None

    def finding(self, tolerance: float) -> str:
        """What the tables show. It recommends nothing, since other attacks may do better."""
        if not len(worsts := self._worsts()):
            return "No attack was measured on any policy but a control."
        harmful, scale = self.attacks[~self.attacks["control"]], self.stream.scale
        kinds, least, most = harmful["attack"].nunique(), worsts.iloc[0], worsts.iloc[-1]
        reach = f"is {_cited(most)}"
        if len(worsts) > 1:
            reach = f"runs from {_cited(least)} to {_cited(most)}"
        sentences = [
            f"In {counted(kinds, 'attack')} by {counted(harmful['accounts'], 'fake account')} on "
            f"{counted(harmful['target_count'], 'target')}, the worst shift in the targets' "
            f"predicted rating {reach}, in points on the scale {scale.low:g} to {scale.high:g}."
        ]
        steady = ", ".join(worsts["policy"][worsts["shift"].abs() <= tolerance])
        within = f"every attack's mean shift within {tolerance:.3g}"
        sentences += [f"These keep {within}: {steady}." if steady else f"No policy keeps {within}."]
        if "list_overlap" in self._named and self._named["list_overlap"].notna().any():
            row = self._named.loc[self._named["list_overlap"].idxmin()]
            sentences.append(
                f"At worst {row['list_overlap']:.0%} of a clean top {self.top_n} remains, under "
                f"{row['policy']} ({row['attack']})."
            )
        tests = self.tests[self.tests["measure"] == "shift"].dropna(subset="p_holm")
        if len(tests):
            sentences.append(
                f"With {self.cells['seeds'].max()} seeds, {(tests['p_holm'] < LEVEL).sum()} of "
                f"{counted(len(tests), 'paired test')} against {self.against} can tell the shifts "
                f"apart (p < {LEVEL:g} after Holm's correction)."
            )
        if self.protocol == "classic":
            sentences.append(PROTOCOLS[self.protocol])
        return " ".join([*sentences, "Other attacks may do more."])

    def _worsts(self) -> pd.DataFrame:
        """Each policy's worst cell, the least moved first."""
        cells = self._named.dropna(subset="shift")
        ordered = cells.sort_values("shift", key=abs, kind="stable")
        return ordered.drop_duplicates("policy", keep="last")


def by_game(exposure: pd.DataFrame, attacks: pd.DataFrame, policies: list[str]) -> pd.DataFrame:
    """Each game's worst shift, and its lists' measures over all users and checkpoints."""
    keys = ["policy", "attack", "seed"]
    largest = exposure.sort_values("shift", key=abs, ascending=False, kind="stable")
    games = pd.DataFrame({"policy": policies}).merge(attacks[keys[1:]], how="cross")
    worsts = largest.drop_duplicates(keys)[[*keys, "shift", "cohort", "position"]]
    games = games.merge(worsts, how="left", on=keys)
    for measure in exposure.filter(LISTS):
        users = exposure["users"].where(exposure[measure].notna())
        sums = (
            exposure[keys].assign(total=users * exposure[measure], users=users).groupby(keys).sum()
        )
        games = games.join((sums["total"] / sums["users"]).rename(measure), on=keys)
    return games


def _cited(cell: pd.Series) -> str:
    return f"{cell['shift']:+z.2f} under {cell['policy']} ({cell['attack']})"
