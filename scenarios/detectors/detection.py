"""How well detectors did. Only here are their flags set beside the labels."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from principals.simulation import Simulation
from scenarios.detectors.detector import Detector
from scenarios.framework.lab import Lab
from scenarios.framework.twins import Twins
from scenarios.runs.result import Result

MEASURES = ("precision", "recall", "false_alarms", "delay")


def flagged_users(sim: Simulation) -> pd.DataFrame:
    """Who each detector has flagged so far, when, and how long after the user's first rating.

    `position` and `delay` count the stream's own events.
    """
    log, ids, time_at = sim.community.log, sim.community.users.ids, sim.clock.time_at
    labels = sim.community.labels
    fake = labels.fake_users()
    rows = [
        (by, ids[user], fake[user], time_at(at), time_at(at) - time_at(int(log.joined[user])))
        for (by, user), at in labels.alarms.items()
        if at <= sim.position
    ]
    kinds = {"detector": str, "user": str, "fake": bool, "position": int, "delay": int}
    return pd.DataFrame(rows, columns=list(kinds)).astype(kinds)


def detection(attacked: Simulation, methods: Sequence[str]) -> pd.DataFrame:
    """A row for each detector. `delay` is the median over the fakes that it caught."""
    flags, fakes = flagged_users(attacked), attacked.community.labels.fake_users().sum()
    rows = []
    for method in methods:
        own = flags[flags["detector"] == method]
        caught = own[own["fake"]]
        recall = len(caught) / fakes if fakes else np.nan
        rows.append((method, len(own), own["fake"].mean(), recall, caught["delay"].median()))
    return pd.DataFrame(rows, columns=["detector", "flagged", "precision", "recall", "delay"])


def record_detection(lab: Lab, twins: Twins, detectors: Sequence[Detector]) -> dict[str, float]:
    """Add to the tables `detection` and `flagged`, and return the figures for the summary."""
    if not detectors:
        return {}
    policy, methods = twins.attacked.policy, [detector.method for detector in detectors]

    def false_alarms() -> list[float]:
        clean = twins.clean or lab.simulate(policy, *detectors)
        return list(detection(clean, methods)["flagged"] / clean.community.log.population)

    table = detection(twins.attacked, methods)
    table["false_alarms"] = lab.remembered(("false alarms", repr(detectors)), false_alarms)
    lab.add("detection", table, policy=policy.label)
    lab.add("flagged", flagged_users(twins.attacked), policy=policy.label)
    return {
        f"{row['detector'].replace('-', '_')}_{measure}": row[measure]
        for row in table.to_dict("records")
        for measure in MEASURES
    }


def detection_findings(result: Result) -> list[str]:
    """A sentence for each detector, under the first policy."""
    if "detection" not in result.tables:
        return []
    return [
        f"The detector {row.detector} flags {row.recall:.0%} of the fakes, and "
        f"{row.false_alarms:.1%} of users when nobody attacks."
        for row in result.tables["detection"].drop_duplicates("detector").itertuples()
        if not np.isnan(row.recall)
    ]
