"""A principal: one user, with its own trust engine and risk engine."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from engines.compute.arrays import Floats
from engines.compute.shortlists import NO_ITEM
from engines.policy import Policy
from engines.risk.engine import RiskEngine
from engines.trust.engine import TrustEngine
from principals.arguments import require_count
from principals.community import Community
from principals.prediction.engines import Engines
from principals.prediction.seam import Predictor, Questions, Requests
from principals.queries.certificates import NEW_ITEM, certificates, voters
from principals.queries.decisions import Decision, Terms
from principals.queries.explanation import Explanation
from principals.queries.trust_history import trust_history

if TYPE_CHECKING:
    from principals.simulation import Simulation


class Recommendation(NamedTuple):
    item: str
    prediction: float  # NaN if the item is listed on its evidence alone.


class Principal:
    """A user, seen at the simulation's position. Get one from `Simulation.principal`.

    Under a shared model it has no engines, and asking about its trust is an error.

    Args:
        sim: The simulation that it follows.
        number: The user's number in it.
    """

    def __init__(self, sim: "Simulation", number: int) -> None:
        self.sim, self.number = sim, number

    def __repr__(self) -> str:
        return f"<Principal {self.id!r} at position {self.sim.position:,}>"

    @property
    def community(self) -> Community:
        return self.sim.community

    @property
    def id(self) -> str:
        return self.community.users.ids[self.number]

    @property
    def policy(self) -> Policy:
        """Its own policy, which in a mixed community may differ from its neighbours'."""
        return self._predictor.policy

    @property
    def trust_engine(self) -> TrustEngine:
        """A copy of its trust engine as it is now."""
        return self._engines().trust

    @property
    def risk_engine(self) -> RiskEngine:
        """A copy of its risk engine as it is now."""
        return self._engines().risk

    @property
    def ratings(self) -> dict[str, float]:
        """The user's present opinions, by item."""
        log, ids = self.community.log, self.community.items.ids
        history = log.history(self.number)
        history = history[history["position"] < self.sim.position]
        ratings = log.scale.written(history["level"]).tolist()
        return {ids[item]: rating for item, rating in zip(history["item"], ratings, strict=True)}

    def trust_in(self, user: object) -> float:
        """Its trust in another user."""
        others = self.community.users.numbers([user])
        return float(self._predictor.weights(self.number, others, self.sim.position)[0])

    def trust_history(self, user: object) -> pd.DataFrame:
        """`position`, `timestamp` and its `trust` in a user, after each event of either and now."""
        self._require_web()
        pair = (self.number, self.community.users.number(user))
        return trust_history(self.community, self._predictor.member, *pair, self.sim.position)

    def trusted(self, n: int = 10) -> dict[str, float]:
        """The n most trusted users, the most trusted first."""
        self._require_web()
        edges = self.sim.edges(require_count("n", n), self.sim.position, np.array([self.number]))
        return {self.community.users.ids[edge["trustee"]]: float(edge["trust"]) for edge in edges}

    def transposition(self, user: object) -> Floats | None:
        """What it adds to the user's ratings in each fifth of the scale. None if it never adds."""
        other = self.community.users.number(user)
        return self.risk_engine.transposition(other) if self.policy.has_web else None

    def predict(self, item: object) -> float | None:
        """The predicted rating, or None if there can be none. `explain` says why."""
        question = [[self.number], [self.community.items.number(item)], [self.sim.position]]
        prediction = self.sim.ask(Questions(*np.array(question)))["prediction"][0]
        return None if np.isnan(prediction) else float(prediction)

    def explain(self, item: object) -> Explanation:
        """The prediction for an item, with each recommender's part in it."""
        number = self.community.items.number(item)
        return self._predictor.explain(self.number, number, self.sim.position)

    def decide(self, item: object, below: float | None = None, stake: float = 1) -> Decision:
        """Whether to `act` on an item, with the `risk` of a loss and the `reason`.

        Args:
            item: What it might try, or among peers whom it might deal with.
            below: A rating under this is a loss. By default, the middle of the scale.
            stake: What a loss costs, where a good outcome gains 1 and refusing gives 0.
        """
        terms = Terms.of(self.community.log.scale, below, stake)
        return self.sim.decider.decide(self.number, item, terms)

    def recommend(self, n: int = 10) -> list[Recommendation]:
        """Its list: the best n of the items that it has not rated, by the setting `rank`."""
        request = Requests(np.array([self.number]), np.array([self.sim.position]), n)
        [listed] = self.sim.consult(requests=request).lists
        listed, scale = listed[listed["item"] != NO_ITEM], self.community.log.scale
        items = [self.community.items.ids[item] for item in listed["item"]]
        predictions = np.clip(listed["prediction"], scale.low, scale.high)
        return list(map(Recommendation, items, predictions.tolist()))

    def certificate(self, item: object = None, n: int = 10) -> float:
        """With fewer new accounts than this, no attack can put the item in its top n now.

        It is 0 if the item is there already, and infinite if the user has rated it. With no item,
        it is for one that nobody has rated. Only `vouched` gives certificates.
        """
        number = NEW_ITEM if item is None else self.community.items.number(item)
        needed = certificates(self.community, self.number, self.sim.position, number, n).item()
        return int(needed) if needed < np.inf else needed

    def voters(self, item: object) -> dict[str, float]:
        """Under `vouched`, the votes that add up to the item's score, the largest first."""
        number = self.community.items.number(item)
        return voters(self.community, self.number, number, self.sim.position)

    @property
    def _predictor(self) -> Predictor:
        return self.sim.predictor.of(self.number)

    def _require_web(self) -> None:
        if not self.policy.has_web:
            raise self._predictor.no_web()

    def _engines(self) -> Engines:
        self._require_web()
        engines = Engines(self.community, self._predictor.member, self.number)
        engines.catch_up(self.sim.position)
        return engines
