"""Replay the ratings, and record accuracy and coverage over time."""

from scenarios.charts import accuracy_charts
from scenarios.lab import Lab
from scenarios.scenario import Scenario


class Replay(Scenario):
    """Accuracy and coverage over time, with nothing interfering."""

    name = "replay"

    def script(self, lab: Lab) -> str:
        for policy in self.policies:
            lab.summarise(policy=policy.label, **lab.record(lab.simulate(policy)))
        lab.plot(*accuracy_charts())

        summary = lab.result.summary
        best = summary.loc[summary["mae_all"].idxmin()]
        if not best["coverage"]:
            return f"{best['policy']} could predict none of these ratings."
        lead = "" if len(summary) == 1 else " has the lowest error over all events. It"
        return (
            f"{best['policy']}{lead} predicts {best['coverage']:.1%} of the ratings, "
            f"with a mean error of {best['mae']:.3f}."
        )
