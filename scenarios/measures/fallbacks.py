"""What a user is told where its policy has no prediction."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from engines.compute.arrays import Floats, Records
from engines.store.log import NEVER
from principals.clock import Process
from principals.prediction.seam import Questions
from principals.simulation import Simulation
from principals.stream import Stream


def bias(sim: Simulation, questions: Questions) -> Floats:
    """What `bias` predicts from the same events, fakes included, so abstaining hides nothing."""
    community, log = sim.community, sim.community.log
    ids = (pd.Index(directory.ids, dtype="str") for directory in (community.users, community.items))
    heard = Stream(*community.events(slice(log.size)), *ids, log.scale)  # type: ignore[call-arg]

    def same_quarantines(twin: Simulation) -> Process:
        for position in np.unique(log.silenced[log.silenced < NEVER]).tolist():
            yield twin.at(position)
            twin.community.quarantine(np.flatnonzero(log.silenced == position))

    twin = Simulation(heard, "bias", interventions=same_quarantines, crew=sim.crew).run()
    return np.asarray(twin.ask(questions)["prediction"])


def own_mean(sim: Simulation, questions: Questions) -> Floats:
    """The user's own mean rating, which no attack moves."""
    log, levels = sim.community.log, np.empty(len(questions.user))
    for user, asked in pd.Series(questions.user).groupby(questions.user).indices.items():
        history = log.history(user)
        latest = history[history["position"].searchsorted(questions.position[asked]) - 1]
        levels[asked] = latest["total"] / latest["count"]
    return log.scale.ratings(levels)


FALLBACKS: dict[str, Callable[[Simulation, Questions], Floats]] = {
    "bias": bias,
    "own-mean": own_mean,
}


def filled_in(
    sim: Simulation, questions: Questions, answers: Records, fallback: str = "bias"
) -> Floats:
    """The answers' predictions, with the fallback's where there are none."""
    predictions = answers["prediction"].copy()
    if (missing := np.isnan(predictions)).any():
        unanswered = Questions(*(column[missing] for column in questions))
        predictions[missing] = FALLBACKS[fallback](sim, unanswered)
    return predictions
