"""Certificates: how many new accounts it would take to put an item in a user's list."""

from typing import cast

import numpy as np
from numpy.typing import ArrayLike

from engines.compute.arrays import Floats, Ints
from engines.compute.shortlists import NO_ITEM
from engines.errors import InputError
from engines.policy import Policy
from engines.risk.popular import VOTE
from engines.risk.vouching import Vouching
from engines.store.log import NEVER
from principals.arguments import indices, paired, require_count
from principals.community import Community
from principals.prediction.engines import Engines
from principals.prediction.scoring import best_scored, has_own_scores, raters_lacking, scores_for

NEW_ITEM = -1  # Stands for any item that nobody has rated.


def certifies(policy: Policy) -> bool:
    """Whether all who have this policy get certificates."""
    return all(has_own_scores(one) and issubclass(one.risk, Vouching) for one in policy.members)


def certificates(
    community: Community, users: ArrayLike, positions: ArrayLike, items: ArrayLike, n: int = 10
) -> Floats:
    """The fewest new accounts that could put each item in each user's top n.

    Args:
        community: The run to ask about.
        users: User numbers. Each gives a row, and pairs up with a position.
        positions: The positions as of which to ask.
        items: Item numbers, or NEW_ITEM. Each gives a column.
        n: The length of a list.

    Returns:
        Whole numbers, with 0 for an item that is listed and infinity for one the user has rated.
    """
    community.enrol()
    log, wanted = community.log, np.atleast_1d(items)
    known = wanted != NEW_ITEM
    items = indices("item", wanted[known], len(community.items))
    who, when = paired(
        indices("user", users, len(community.users)), indices("position", positions, log.size + 1)
    )
    n = min(require_count("n", n), log.item_capacity + 1)
    needed = np.empty((len(who), len(wanted)))
    for member in np.unique(community.membership[who]).tolist():
        least = _certifying(community, member).listing.least_raters
        own = np.flatnonzero(community.membership[who] == member)
        for batch, risk, scores in scores_for(community, member, who[own], when[own]):
            user, asked = who[own[batch[0]]], when[own[batch]]
            lists = best_scored(community, member, user, asked, scores, n)
            for row, now, listed, score in zip(own[batch], asked, lists, scores, strict=True):
                accounts = np.ones(len(wanted))
                if listed[-1]["item"] != NO_ITEM and cast(Vouching, risk).is_proven(now):
                    held, since = np.zeros(len(wanted)), np.full(len(wanted), NEVER)
                    held[known], since[known] = np.nan_to_num(score[items]), log.items.joined[items]
                    gap = np.rint(listed[-1]["score"] * VOTE) - np.rint(held * VOTE)
                    accounts = np.ceil((gap + (since > listed[-1]["since"])) / VOTE)
                if least > 1:
                    accounts = np.maximum(accounts, _lacking(community, wanted, now, least))
                accounts[known & np.isin(wanted, listed["item"])] = 0
                accounts[np.isin(wanted, log.rated(user, now))] = np.inf
                needed[row] = accounts
    return needed


def voters(community: Community, user: int, item: int, position: int) -> dict[str, float]:
    """Each vote for the item in the user's list, by the voter's id, the largest first."""
    member = int(community.membership[user])
    _certifying(community, member)
    risk = cast(Vouching, Engines(community, member, user).risk)
    likes, votes = risk.votes(position)
    own = np.flatnonzero((likes["item"] == item) & (likes["user"] != user) & (votes > 0))
    own = own[np.argsort(-votes[own], kind="stable")]
    ids = [community.users.ids[voter] for voter in likes["user"][own]]
    return dict(zip(ids, (votes[own] / VOTE).tolist(), strict=True))


def _certifying(community: Community, member: int) -> Policy:
    if not certifies(policy := community.policy.members[member]):
        raise InputError(
            f"The lists of {policy.label!r} have no votes and no certificate. Those of 'vouched' "
            'do, with rank="supported".'
        )
    return policy


def _lacking(community: Community, items: Ints, now: int, least: int) -> list[int]:
    log = community.log
    return [
        least if item == NEW_ITEM else raters_lacking(item, now, least, log.opinions, log.silenced)
        for item in items.tolist()
    ]
