"""The words that pages and the terminal share: for numbers, ids and certificates."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime
from itertools import zip_longest

from principals.principal import Principal
from principals.queries.certificates import certifies
from scenarios.runs.notation import counted

LONGEST_ID = 16


def signed(value: float, decimals: int = 2) -> str:
    """The value with its sign, or with none if it rounds to zero."""
    return f"{value:+.{decimals}f}" if round(value, decimals) else f"{0:.{decimals}f}"


def dated(seconds: float) -> str:
    """Unix seconds as a date and time in UTC, or as they are if no calendar reaches them."""
    try:
        return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d %H:%M}"
    except (ValueError, OverflowError, OSError):
        return f"{seconds:,.0f} s"


def without_web(policy: str) -> str:
    return f"{policy} is one model that its users share, so it has no web of trust."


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


def shortened(text: str, most: int = LONGEST_ID) -> str:
    """The text in at most this many letters, cut in the middle."""
    text = "".join(letter if letter.isprintable() else " " for letter in text)
    tail = (most - 1) // 2
    return text if len(text) <= most else f"{text[: most - 1 - tail]}…{text[-tail:]}"


def told_apart(names: Iterable[str], most: int = LONGEST_ID) -> dict[str, str]:
    """A short form of each name, no two of them alike."""
    short = {name: shortened(name, most) for name in names}
    alike = defaultdict(list)
    for name, form in short.items():
        alike[form].append(name)
    for group in (group for group in alike.values() if len(group) > 1):
        differ = (len(set(letters)) > 1 for letters in zip_longest(*group))
        start = max(0, list(differ).index(True) - 3)  # Show where they first differ.
        for name in group:
            rest = name[start : start + most - 2]
            short[name] = shortened(f"…{rest}{'…' * (not name.endswith(rest))}", most)
    copies: Counter[str] = Counter()
    for name, form in short.items():
        copies[form] += 1
        short[name] += f" ({copies[form]})" * (copies[form] > 1)
    return short
