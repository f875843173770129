"""The web around one user: those who trust it on the left, those it trusts on the right."""

import numpy as np

from engines.compute.arrays import Records
from scenarios.measures.web import Web
from trustsim.views import style
from trustsim.views.web.colouring import Colouring
from trustsim.views.web.picture import Label, Picture, edge_columns, with_arrowheads
from trustsim.views.wording import told_apart

MOST_A_SIDE = 10
ROW, ACROSS = 0.085, 0.36
DISC, CENTRE = 0.045, 0.11  # Diameters.


def centred(colouring: Colouring, user: int, position: int, edges: Records) -> Picture:
    """The picture around a user. `edges` must hold all that start or end at it."""
    web, ids = colouring.web, colouring.web.sim.community.users.ids
    sides = [edges[edges[end] == user] for end in ("trustee", "truster")]
    inward, outward = map(_strongest, sides)
    users = np.concatenate([[user], inward["truster"], outward["trustee"]])
    trust = np.concatenate([inward["trust"], outward["trust"]])
    places = np.concatenate([[0], _column(len(inward)) - ACROSS, _column(len(outward)) + ACROSS])
    top = ROW * (max(len(inward), len(outward), 3) / 2 + 0.6)

    short = told_apart((ids[number] for number in users), 12)
    labels = []
    for side, found, heading in zip((-1, 1), sides, _headings(web, user, *sides), strict=True):
        labels.append(Label(side * 0.5 + 1j * top, heading, style.INK, bold=True))
        if len(found) > MOST_A_SIDE:
            labels.append(Label(side * 0.5 - 1j * top, f"and {len(found) - MOST_A_SIDE:,} more"))
    for number, place, value in zip(users[1:], places[1:], trust, strict=True):
        side, text = int(np.sign(place.real)), f"{short[ids[number]]} · {value:z.2f}"
        labels.append(Label(place + side * DISC, text, side=side, user=ids[number]))
    below = min(top, CENTRE + 0.012 * len(short[ids[user]]))  # Clear of the arrows.
    labels.append(Label(-1j * below, short[ids[user]], style.INK, bold=True, backed=True))

    sizes = np.array([CENTRE] + [DISC] * len(trust))
    nodes, looks, keys = colouring.nodes(users, places, sizes, edges, position)
    rows, leaves = np.arange(1, len(users)), np.arange(len(trust)) >= len(inward)
    arrows = edge_columns(rows * ~leaves, rows * leaves, trust, abs(trust).max(initial=0))
    picture = Picture(nodes, looks, arrows, 0, labels, [], keys, 1 + 1j * (top + ROW / 2))
    return with_arrowheads(picture, np.where(leaves, 0.88, 0.4))  # The centre is crowded.


def _strongest(edges: Records) -> Records:
    """The edges of most trust or distrust that fit on a side, by falling trust."""
    edges = edges[np.argsort(-abs(edges["trust"]), kind="stable")[:MOST_A_SIDE]]
    return edges[np.argsort(-edges["trust"], kind="stable")]


def _column(rows: int) -> np.ndarray:
    return 1j * ROW * ((rows - 1) / 2 - np.arange(rows))


def _headings(web: Web, user: int, inward: Records, outward: Records) -> tuple[str, str]:
    (trusters, distrusters), (trusted, distrusted) = (
        (int((side["trust"] > 0).sum()), int((side["trust"] < 0).sum()))
        for side in (inward, outward)
    )
    left = f"Trusted by {f'{trusters:,}' if trusters else 'nobody'}"
    left += f", distrusted by {distrusters:,}" * bool(distrusters)
    if not web.has_web[user]:
        return left, "Uses a shared model"
    if not len(outward):
        return left, "Trusts nobody"
    best = f"Its {trusted} most trusted" if trusted > 1 else f"Trusts {trusted or 'nobody'}"
    return left, f"Its {trusted} best and {distrusted} worst" if distrusted else best
