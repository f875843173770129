"""What a behaviour can see and do in a market."""

from collections.abc import Callable, Generator
from typing import TYPE_CHECKING, Any

import simpy

from engines.errors import InputError
from engines.seeds import random_stream
from principals.arguments import require_count
from principals.principal import Principal
from principals.queries.decisions import Decision

if TYPE_CHECKING:
    from principals.market import Market

Acting = Generator[simpy.Event, Any, None]
Behaviour = Callable[["Trader"], Acting]
AFTER_OFFERS = 0.25  # Of a round.


class Trader:
    """One account in a market, as its behaviour sees it. Every trader both buys and sells.

    A behaviour is a SimPy process: a generator function of a trader. It sells by setting
    `cheating`, and buys with `yield from me.trade()`, or with `shop`, `buy` and `rate`.

    Attributes:
        id: Its name as a user and as an item. Engines never read it.
        kind: The name of its behaviour.
        owner: The number of whoever holds the account.
        cheating: Whether it cheats those who buy from it now.
        reliability: The chance that it serves a buyer well when it tries to.
        trusted: Whether the last buyer who was offered this id would have dealt with it.
        sales: How many have bought from this id.
        urgent: Whether its need in this round is such that it buys whatever the risk.
        rules: The market's settings.
        random: A NumPy generator of its own.
    """

    def __init__(self, market: "Market", kind: str, owner: int, reliability: float) -> None:
        self.market, self.rules = market, market.rules
        self.kind, self.owner, self.reliability = kind, owner, reliability
        self.cheating = self.urgent = False
        self.rename()
        self.random = random_stream(market.sim.seed, "trader", self.id)

    def __repr__(self) -> str:
        return f"<Trader {self.id!r} in round {self.round:,}>"

    @property
    def round(self) -> int:
        """The present round, from 1."""
        return self.market.round

    @property
    def principal(self) -> Principal:
        """Its engines, which know the ratings of all earlier rounds."""
        return self.market.principal(self.id)

    @property
    def allies(self) -> list["Trader"]:
        """All the traders with its behaviour, itself included."""
        return self.market.kinds[self.kind]

    def wait(self, rounds: int = 1) -> simpy.Event:
        """To yield: buy nothing for some rounds. It goes on selling."""
        env = self.market.env
        return env.timeout(self.round + require_count("rounds", rounds) + AFTER_OFFERS - env.now)

    def shop(self) -> simpy.Event:
        """To yield: wait for the next round, and get the `Decision` on its least risky offer."""
        return self.market.next_offer(self)

    def buy(self, partner: str) -> int:
        """Deal with a partner. Return the rating that the deal deserves: under 3 is a loss."""
        return self.market.deal(self, partner)

    def rate(self, partner: str, rating: float) -> None:
        """Publish a rating from 1 to 5 at the end of the round, whether or not there was a deal."""
        if rating not in (1, 2, 3, 4, 5):
            raise InputError(f"A rating in a market is a whole number from 1 to 5, not {rating!r}.")
        self.market.publish(self, partner, rating)

    def trade(self, report: Callable[[int], float] | None = None) -> Acting:
        """To yield from: shop, buy if it is wise or urgent, and rate, through `report` if given."""
        offer: Decision = yield self.shop()
        if offer.act or self.urgent:
            deserved = self.buy(offer.item)
            self.rate(offer.item, report(deserved) if report else deserved)

    def rename(self) -> None:
        """Give up the id for a new one, which has no ratings and has learnt nothing."""
        self.trusted, self.sales = True, 0
        self.id = self.market.new_id(self)

    def open_account(self, behaviour: Behaviour) -> "Trader":
        """Start one more trader of the same owner and kind, with a behaviour of its own."""
        return self.market.admit(self.kind, behaviour, self.owner, self.reliability)
