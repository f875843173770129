"""How one principal's trust in another user has changed."""

import numpy as np
import pandas as pd

from principals.community import Community
from principals.prediction.engines import Engines


def trust_history(
    community: Community, member: int, user: int, other: int, now: int
) -> pd.DataFrame:
    """Trust just after each event that involves either user, and now."""
    log = community.log
    events = [log.history(user)["position"], log.history(other)["position"], np.array([now - 1])]
    if (item := log.peers.as_item[other]) >= 0:
        events.append(
            log.opinions.position[log.opinions.start[item] :][: log.opinions.length[item]]
        )
    positions = np.unique(np.concatenate(events)).astype(np.int32) + 1
    positions = positions[positions <= now]
    columns = {
        "position": positions.astype(np.int64),
        "timestamp": log.timestamp[positions - 1] if now else np.nan,
        "trust": Engines(community, member, user).weights_over_time(other, positions),
    }
    return pd.DataFrame(columns)
