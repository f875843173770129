"""The web of trust: who trusts whom, as a networkx graph."""

from typing import TYPE_CHECKING

import numpy as np

from engines.compute.arrays import Ints, Records
from engines.risk.selection import EDGE
from principals.community import Community

if TYPE_CHECKING:
    import networkx as nx


def web_of_trust(community: Community, now: int, edges: Records) -> "nx.DiGraph":
    """Build the graph as of a position. Edges run from truster to trustee, with their `trust`.

    Nodes say when they `joined`, if they are `fake` or `flagged`, and the trust they `received`.
    """
    import networkx as nx  # It is slow to import.

    log, ids, labels = community.log, community.users.ids, community.labels
    fakes, flagged_at = labels.fake_users(), labels.flagged()
    web = nx.DiGraph(policy=community.policy.name, position=now)
    users, joined = log.arrivals(now)
    for user, position in zip(users.tolist(), joined.tolist(), strict=True):
        fake, flagged = bool(fakes[user]), bool(flagged_at[user] <= now)
        web.add_node(ids[user], joined=position, fake=fake, flagged=flagged, received=0.0)
    for _, truster, trustee, trust in edges.tolist():
        if ids[trustee] not in web:  # A peer who has been rated, but has not rated.
            first = log.items.joined[log.peers.as_item[trustee]]
            web.add_node(ids[trustee], joined=int(first), fake=False, flagged=False, received=0.0)
        web.add_edge(ids[truster], ids[trustee], trust=trust)
        web.nodes[ids[trustee]]["received"] += trust
    return web


def signed_edges(community: Community, top: int, position: int) -> Records:
    """Each user's edges to the `top` users that it rates best, and the `top` that it rates worst.

    `trust` is the standing rating, from -1 at the bottom of the scale to 1 at the top. A rating in
    the middle makes no edge, and of equal ratings the later is kept. Whoever has been rated but has
    not rated is entered as a user.
    """
    log, scale = community.log, community.log.scale
    events = community.events(log.standing(position)[::-1])
    trustee = community.introduce(community.items.ids)[0][events.item]
    edges = np.empty(len(trustee), EDGE)
    edges["position"], edges["truster"], edges["trustee"] = position, events.user, trustee
    edges["trust"] = (2 * events.rating - scale.low - scale.high) / (scale.high - scale.low or 1)
    edges = edges[(edges["trust"].round(12) != 0) & (events.user != trustee)]
    side: Ints = 2 * edges["truster"].astype(np.int64) + (edges["trust"] < 0)
    order = np.lexsort((-np.abs(edges["trust"]), side))
    edges, side = edges[order], side[order]
    edges = edges[np.arange(len(side)) - side.searchsorted(side) < top]
    return np.asarray(edges[np.lexsort((-edges["trust"], edges["truster"]))])
