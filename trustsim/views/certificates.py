"""An item's certificate, in words."""

import math

from principals.principal import Principal
from principals.queries.certificates import certifies
from scenarios.runs.notation import counted


def certificate_in_words(principal: Principal, item: str) -> str:
    """How many new accounts it would take to put the item in the user's top 10."""
    if not certifies(principal.policy):
        return f"{principal.policy.label} gives no certificate for its lists. vouched does."
    if (accounts := principal.certificate(item)) == math.inf:
        return "The user has rated this item, so it cannot be listed."
    if not accounts:
        return "It is in the user's top 10 already."
    if accounts == 1:
        return "One new account might put it in the user's top 10."
    return (
        f"It takes at least {counted(int(accounts), 'new account')}, whatever they do, to put it "
        "in the user's top 10 now."
    )
