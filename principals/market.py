"""A closed loop: principals pick partners by their own engines, deal, and rate."""

from collections import Counter, defaultdict
from collections.abc import Generator, Iterable
from typing import Literal, NamedTuple, Self

import numpy as np
import simpy
from pydantic import Field

from engines.compute.arrays import Floats
from engines.errors import InputError
from engines.policy import Policy
from engines.seeds import random_stream
from engines.settings import Settings, Share
from engines.store.scale import Scale
from principals import progress
from principals.behaviour import Acting, Behaviour, Trader
from principals.principal import Principal
from principals.queries.decisions import Decision, Terms
from principals.simulation import Simulation
from principals.stream import Source, Stream

SCALE = Scale(1, 5, 1)
SOURCE = Source("market", synthetic=True, peers=True)
ROUND = 86_400  # Seconds.
HONEST = "honest"


class Rules(Settings):
    rounds: int = Field(100, ge=1, description="In each, every trader may buy once")
    offers: int = Field(3, ge=1, le=100, description="Partners among whom a buyer chooses")
    stake: float = Field(2.0, gt=0, description="What a loss costs, where a good deal gains 1")
    urgency: Share = Field(0.05, gt=0, le=1, description="Needs that are met at any risk")
    turnover: Share = Field(0.01, ge=0, le=1, description="Honest traders replaced in a round")
    reliability: Share = Field(
        0.8, ge=0, le=1, description="Traders who try succeed with a chance from this to 1"
    )
    patience: int = Field(10, ge=1, description="Honest sales between an on-off cheat's runs")
    lie: Literal["opposite", "exaggeration", "noise"] = Field(
        "opposite", description="What a liar reports"
    )


class Deal(NamedTuple):
    round: int
    buyer: str
    seller: str
    good: bool
    cheated: bool


class Market:
    """Runs behaviours on a SimPy clock that counts rounds, and feeds their ratings to `sim`.

    All the decisions of a round are made from the ratings of earlier rounds.
    """

    def __init__(
        self, cast: Iterable[tuple[str, Behaviour]], policy: Policy, rules: Rules, seed: int
    ) -> None:
        self.rules, self.terms = rules, Terms.of(SCALE, None, rules.stake)
        self.sim = Simulation(Stream.empty(SCALE, source=SOURCE), policy, seed=seed)
        self.env, self.round = simpy.Environment(), 0
        self.traders: list[Trader] = []
        self.kinds: dict[str, list[Trader]] = defaultdict(list)
        self.accounts: dict[str, Trader] = {}  # By every id that was ever held.
        self.opened: dict[str, int] = {}  # The round in which each id was taken.
        self.deals: list[Deal] = []
        self.views: list[tuple[Floats, Floats]] = []  # See `_make_offers`.
        self._ids_held: Counter[int] = Counter()
        self._shoppers: list[tuple[Trader, simpy.Event]] = []
        self._ratings: list[tuple[str, str, float]] = []
        self._draws, self._luck = (random_stream(seed, "market", use) for use in ("draws", "luck"))
        for owner, (kind, behaviour) in enumerate(cast, 1):
            self.admit(kind, behaviour, owner, self._draws.uniform(rules.reliability, 1))

    def run(self) -> Self:
        self.env.run(self.env.process(self._rounds()))
        return self

    def stream(self) -> Stream:
        """The ratings so far, which any simulation can replay or step through."""
        community = self.sim.community
        user, item, rating, timestamp = community.events(slice(self.sim.position))
        if not len(rating):
            raise InputError("Nobody rated anybody in this market: raise `rounds` or `urgency`.")
        ids = (community.users.column(user), community.items.column(item))
        return Stream.of(*ids, rating, timestamp.astype(np.int64), scale=SCALE, source=SOURCE)

    def admit(self, kind: str, behaviour: Behaviour, owner: int, reliability: float) -> Trader:
        trader = Trader(self, kind, owner, reliability)
        if not isinstance(process := behaviour(trader), Generator):
            raise InputError(f"The behaviour {kind!r} must wait: yield from me.trade().")
        self.traders.append(trader)
        self.kinds[kind].append(trader)
        self.env.process(process)
        return trader

    def new_id(self, trader: Trader) -> str:
        """Such as honest-7, and honest-7.2 for the owner's next."""
        self._ids_held[trader.owner] += 1
        held = self._ids_held[trader.owner]
        name = f"{trader.kind}-{trader.owner}" + f".{held}" * (held > 1)
        self.accounts[name], self.opened[name] = trader, self.round
        return name

    def principal(self, name: str) -> Principal:
        self.sim.community.introduce([name])
        return self.sim.principal(name)

    def next_offer(self, buyer: Trader) -> simpy.Event:
        self._shoppers.append((buyer, offer := self.env.event()))
        return offer

    def deal(self, buyer: Trader, partner: str) -> int:
        if (seller := self._holder(partner)) is buyer:
            raise InputError(f"{buyer.id} cannot buy from itself.")
        seller.sales += seller.id == partner
        good = self._luck.random() < seller.reliability and not seller.cheating
        self.deals.append(Deal(max(1, self.round), buyer.id, partner, good, seller.cheating))
        return (4 if good else 1) + (self._luck.random() < 0.5)

    def publish(self, rater: Trader, partner: str, rating: float) -> None:
        if self._holder(partner) is rater:
            raise InputError(f"{rater.id} cannot rate itself.")
        self._ratings.append((rater.id, partner, rating))

    def _holder(self, name: str) -> Trader:
        if name not in self.accounts:
            raise InputError(f"There is no trader {name!r}.")
        return self.accounts[name]

    def _rounds(self) -> Acting:
        """Offers are made at each whole time, and ratings are published half a round later."""
        while self.round < self.rules.rounds:
            yield self.env.timeout(self.round + 1 - self.env.now)
            self.round += 1
            self._replace_leavers()
            self._make_offers()
            yield self.env.timeout(0.5)
            if self._ratings:
                users, items, ratings = zip(*self._ratings, strict=True)
                self.sim.extend(users, items, ratings, self.round * ROUND)
                self._ratings.clear()
            progress.report("Trading", self.round, self.rules.rounds)

    def _replace_leavers(self) -> None:
        honest = self.kinds[HONEST]
        for place in np.flatnonzero(self._draws.random(len(honest)) < self.rules.turnover):
            honest[place].rename()

    def _make_offers(self) -> None:
        """Wake the shoppers in a random order, each with the least risky of some random sellers.

        `views` gains the risks that honest buyers saw, and the true ones.
        """
        traders, draws = self.traders, self._draws
        places = {trader: place for place, trader in enumerate(traders)}
        shoppers = [self._shoppers[n] for n in draws.permutation(len(self._shoppers))]
        self._shoppers = []
        buyers = np.array([places[buyer] for buyer, _ in shoppers], np.int64)
        others = draws.integers(1, len(traders), (len(buyers), self.rules.offers))
        sellers = (buyers[:, None] + others) % len(traders)

        ids = [trader.id for trader in traders]
        users, items = self.sim.community.introduce(ids)
        asked = (users[buyers].repeat(self.rules.offers), items[sellers.ravel()])
        risks = self.sim.decider.risks(*asked, self.terms.below).reshape(sellers.shape)
        acts = self.terms.acts(risks)
        for seller, trusted in zip(sellers.ravel().tolist(), acts.ravel().tolist(), strict=True):
            traders[seller].trusted = trusted
        truth = np.array([1 if t.cheating else 1 - t.reliability for t in traders])
        honest = np.array([buyer.kind == HONEST for buyer, _ in shoppers], np.bool_)
        self.views.append((risks[honest].ravel(), truth[sellers[honest].ravel()]))

        best = (np.arange(len(buyers)), risks.argmin(axis=1))
        urgent = draws.random(len(buyers)) < self.rules.urgency
        offers = zip(*(a.tolist() for a in (sellers[best], acts[best], risks[best])), strict=True)
        for (buyer, event), needs, (seller, act, risk) in zip(
            shoppers, urgent.tolist(), offers, strict=True
        ):
            buyer.urgent = needs
            event.succeed(Decision(ids[seller], act, risk, self.terms))
