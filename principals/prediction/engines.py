"""A trust engine and a risk engine at work on the log."""

from collections.abc import Iterator
from typing import cast

import numpy as np

from engines import guards
from engines.compute import blocks
from engines.compute.arrays import Floats, Ints, Numbers, Records
from engines.compute.blocks import Block
from engines.compute.candidates import acquaintances
from engines.compute.excerpts import Excerpt
from engines.compute.rows import rows_of, with_later_ratings
from engines.compute.tables import Tables
from engines.context import Context
from engines.ledgers.ledger import Ledger
from engines.risk.engine import Scope, Verdict
from engines.risk.selection import most_trusted
from engines.store.log import NEVER, Log
from principals.community import Community
from principals.prediction.seam import NOTHING

NOBODY: Ints = np.zeros(0, np.uint32)
NO_QUESTIONS: Ints = np.zeros(1, np.int64)
MOST_ROWS = 2_000  # That stateless engines take at a time, to bound their advice.


class Engines:
    """A principal's two engines, and how far through the log they are.

    They only go forward, so a question about an earlier position builds them again.

    Args:
        community: The run that they read.
        member: The place of the principal's policy among the community's.
        user: The principal's number, or -1 if they serve many.
        tables: Tables that are lent for one pass, if the engines are not to have their own.
        excerpt: What to read in place of the log, if they serve its principals all at once.
    """

    def __init__(
        self,
        community: Community,
        member: int,
        user: int,
        tables: Tables | None = None,
        excerpt: Excerpt | None = None,
    ) -> None:
        self.community, self.user, self._excerpt = community, user, excerpt
        self.log = cast(Log, excerpt or community.log)
        self._policy, self._ledger = community.policy.members[member], community.ledgers[member]
        self._alone = np.array([user])
        self._start_afresh(tables)

    @property
    def reads_excerpts(self) -> bool:
        return self._policy.built_in and self.trust.reads_excerpts and self.risk.reads_excerpts

    @property
    def takes_turns(self) -> bool:
        return self._policy.built_in and self.trust.takes_turns and self.risk.takes_turns

    @property
    def stateless(self) -> bool:
        return self._policy.built_in and self.trust.stateless and self.risk.stateless

    def consume(
        self, until: int, ask_from: int, positions: Ints = NOTHING, items: Ints = NOTHING
    ) -> Iterator[tuple[Records, Verdict]]:
        """Take in the log up to `until` or the last question, a block at a time.

        On the way, predict own events from `ask_from` on, and each item as of its position.
        """
        yield from self.judge(self._rows(until, ask_from, positions, items))
        self._learnt = max(until, positions[-1]) if len(positions) else until

    def judge(self, rows: Records) -> Iterator[tuple[Records, Verdict]]:
        """Have both engines go through the rows, and yield each block's with their verdict."""
        cut = self._blocks(rows, self.risk.scope)
        weighed = (self._rank(block, self.risk.most_heard) for block in cut)
        if self._policy.built_in or guards.is_built_in(self._policy.risk):
            yield from self.risk.judge_pass(weighed)
        else:
            for block, weights in weighed:
                verdict = self.risk.judge(guards.sealed(block), weights)
                source = (self.community.log, f"{type(self.risk).__name__}.judge")
                yield block.rows, guards.checked_verdict(verdict, block.rows, *source)

    def judge_in_turn(self, rows: Records, bounds: Ints) -> Iterator[tuple[Records, Verdict]]:
        """As `judge`, for the rows of many principals, which lie between these bounds."""
        if not self.stateless:
            rows["opens"][bounds[:-1]] = True
            yield from self.judge(rows)
            return
        rows = rows[rows["asks"]]
        if not self.log.any_silenced:
            rows["start"] = np.maximum(rows["start"], rows["stop"] - self.risk.latest_heard())
        for start in range(0, len(rows), MOST_ROWS):
            yield from self.judge(rows[start : start + MOST_ROWS])

    def catch_up(self, position: int) -> None:
        """Have learnt exactly the events before the position."""
        if self._learnt != position or self._outgrown():
            for _ in self.consume(position, NEVER):
                pass

    def weights(self, users: Ints, position: int) -> Floats:
        """Trust in these users, by number, as of the position."""
        self.catch_up(position)
        rows = self._trust_rows(np.full(1, position, np.int32))
        rows["first"], rows["last"] = 0, len(users)
        weights = self._weigh(Block(rows, users.astype(np.uint32), len(users)))
        self._learnt = position
        return np.where(users == self.user, 0.0, np.minimum(weights, self.trust.ceiling))

    def weights_over_time(self, other: int, positions: Ints) -> Floats:
        """Trust in one user as of each of these ascending positions."""
        rows = self._trust_rows(positions)
        rows["last"], rows["offset"] = rows["asks"], np.cumsum(rows["asks"]) - rows["asks"]
        weights = self._weigh(Block(rows, np.array([other], np.uint32), len(positions)))
        return np.minimum(weights, self.trust.ceiling) * (other != self.user)

    def weighed(self, positions: Ints, items: Ints) -> Iterator[tuple[Block, Floats]]:
        """The blocks for these questions, with their weights, and without the risk engine."""
        cut = self._blocks(self._rows(0, NEVER, positions, items), self.risk.scope)
        return ((block, self._weigh(block)) for block in cut)

    def edges(self, positions: Ints, top: int) -> Records:
        """The edges to the `top` most trusted users as of each of these ascending positions."""
        return self.edges_at(self._trust_rows(positions), top)

    def edges_at(self, rows: Records, top: int) -> Records:
        """The edges to the `top` most trusted users, for each of the rows that asks."""
        cut = self._blocks(rows, Scope.EVERYONE)
        found = [most_trusted(*self._rank(block, top), self.log, top) for block in cut]
        edges = found[0] if len(found) == 1 else np.concatenate(found)
        edges["trust"] = np.minimum(edges["trust"], self.trust.ceiling)
        if self._excerpt:
            edges["trustee"] = self._excerpt.users[edges["trustee"]]
        return edges

    def rows_for(
        self, users: Ints, events: range, question_ends: Ints, positions: Ints, items: Ints
    ) -> tuple[Records, Ints]:
        """The rows for one pass by each of many users, and their bounds. See `rows_of`."""
        ask_from = events.start if events else NEVER
        return self._make_rows(users, 0, ask_from, events.stop, 0, question_ends, positions, items)

    def return_tables(self) -> None:
        """Hand back the engines' tables, after the one pass that they were lent for."""
        self._tables.take_back(*self._touched)

    def _start_afresh(self, tables: Tables | None = None) -> None:
        community, policy = self.community, self._policy
        self._tables = tables or Tables(self.log.user_capacity)
        context = Context(
            self.user, self.log, self._ledger, self._tables, community.seed, community.priors,
            community.users, community.items,
        )  # fmt: skip
        self.trust = policy.trust(context, policy.trust_settings)
        self.risk = policy.risk(context, policy.risk_settings, self.trust)
        self._learnt = 0

    def _outgrown(self) -> bool:
        """Whether the community has grown past the engines' tables."""
        return self._tables.users != self.community.log.user_capacity

    def _trust_rows(self, positions: Ints) -> Records:
        """Rows that ask for trust alone, and so about no item."""
        return self._rows(int(positions[-1]), NEVER, positions, np.full_like(positions, -1))

    def _rows(self, until: int, ask_from: int, positions: Ints, items: Ints) -> Records:
        """The principal's rows, from where the engines are or else from the start."""
        earliest = min(ask_from, positions[0] if len(positions) else until)
        if earliest < self._learnt or self._outgrown():
            self._start_afresh()
        learnt, self._learnt = self._learnt, NEVER  # An interrupted pass must start afresh.
        heard_until = 0 if self._tables.one_pass else until  # Kept engines go on from `until`.
        questions = (
            np.array([len(positions)]) if len(positions) else NO_QUESTIONS,
            positions,
            items,
        )
        return self._make_rows(self._alone, learnt, ask_from, until, heard_until, *questions)[0]

    def _make_rows(
        self,
        users: Ints,
        learnt: int,
        ask_from: int,
        until: int,
        heard_until: int,
        question_ends: Ints,
        positions: Ints,
        items: Ints,
    ) -> tuple[Records, Ints]:
        """As `rows_of`, and if the trust engine hears later ratings, `with_later_ratings`."""
        log, opinions = self.log, self.log.opinions
        rows, bounds = rows_of(
            users, learnt, ask_from, until, question_ends, positions, items, *log.histories[:3],
            opinions.start, opinions.length, opinions.position, log.rerated,
        )  # fmt: skip
        if not self.trust.hears_later or learnt >= max(until, positions.max(initial=0)):
            return rows, bounds
        return with_later_ratings(
            rows, bounds, users, learnt, heard_until, opinions, log.histories, log.rerated
        )

    def _blocks(self, rows: Records, scope: Scope) -> Iterator[Block]:
        """Have the rows name the users in scope, and cut them into blocks."""
        rater = self.log.opinions.rater
        pool, joined = self._everyone() if scope is Scope.EVERYONE else (rater, NOTHING)
        self._touched = (rows, rater, NOBODY if pool is rater else pool)  # For `return_tables`.
        # Blocks that name everyone are larger, since a ranking may write few of their weights.
        most = blocks.BLOCK_WEIGHTS * (4 if len(joined) else 1)
        for begin, end, size in blocks.lay_out(rows, scope is Scope.RATERS, joined, most):
            yield Block(rows[begin:end], pool, size)

    def _everyone(self) -> tuple[Ints, Ints]:
        """The users who could have any weight, and when each joined."""
        if self._excerpt:
            return np.arange(self._excerpt.user_capacity, dtype=np.uint32), NOTHING
        log = self.community.log
        return log.arrivals(NEVER) if self.trust.trusts_strangers else acquaintances(log, self.user)

    def _rank(self, block: Block, k: int | None) -> tuple[Block, Numbers]:
        """Weigh the block for a choice of k users, by the trust engine's short cuts if it can."""
        if self._policy.built_in and k and not self._reweighs():
            return self.trust.rank(block, k)
        return block, self._weigh(block)

    def _reweighs(self) -> bool:
        """Whether anything can change the weights that the trust engine gives."""
        return self.community.log.any_silenced or type(self._ledger).reweigh is not Ledger.reweigh

    def _weigh(self, block: Block) -> Floats:
        """The trust engine's weights, as the ledger and any quarantine adjust them."""
        log, trust, ledger = self.community.log, self.trust, self._ledger
        if self._policy.built_in:
            weights = trust.weigh(block)
            if self._excerpt and self._reweighs():
                block = block._replace(pool=self._excerpt.users.take(block.pool))
            ledger.reweigh(block, weights)
        else:
            weights = trust.weigh(guards.sealed(block))
            weights = guards.checked_weights(weights, block, f"{type(trust).__name__}.weigh")
            ledger.reweigh(guards.sealed(block), weights)
            weights = guards.checked_weights(weights, block, f"{type(ledger).__name__}.reweigh")
        if log.any_silenced:
            blocks.silence(block, weights, log.silenced)
        return weights
