"""The web of trust as a networkx graph."""

import networkx as nx

from engines.arrays import Records
from principals.community import Community


def web_of_trust(community: Community, edges: Records) -> nx.DiGraph:
    """Edges run from truster to trustee. Nodes say when they `joined`, and if they are `fake`."""
    log, ids = community.log, community.users.ids
    web = nx.DiGraph(policy=community.policy.name, position=community.position)
    users, joined = log.arrivals(community.position)
    for user, position in zip(users.tolist(), joined.tolist(), strict=True):
        web.add_node(ids[user], joined=position, fake=bool(log.fake[user]))
    for _, truster, trustee, trust in edges.tolist():
        web.add_edge(ids[truster], ids[trustee], trust=trust)
    return web
