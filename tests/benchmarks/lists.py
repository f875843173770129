"""Lists: their hit rates beside EASE's, their certificates, and their speed.

python tests/benchmarks/lists.py speed | hits | proofs | trade
"""

from pathlib import Path

import numpy as np
from common import STREAMS, heading, row, run_named, timed
from scipy import linalg, sparse

import trustsim
from principals.prediction.seam import Requests
from principals.queries.certificates import certificates
from scenarios.measures.next_liked import next_liked
from trustsim.views import style
from trustsim.views.paper import sheet

SAMPLE = 15_000
CAUTIONS = (0.01, 0.1, 0.25, 0.5, 1, 2, 4)
RULES = {
    "Most liked: `popular`, `half_life=0`": ("popular", {"half_life": 0}),
    "Most liked lately: `popular`": ("popular", {}),
    "`trust`": ("trust", {}),
    "`calibrated`": ("calibrated", {}),
    "`robust`": ("robust", {}),
    "`vouched`": ("vouched", {}),
    "`vouched`, `caution=0.01`": ("vouched", {"caution": 0.01}),
}


def run(stream, policy, **settings):
    return trustsim.Simulation(stream, policy, **settings).run()


def ease(stream, times, penalty=300, most=2000, every=2000):
    """The hit rates of EASE, plain and with the user's items halving in weight every three.

    It is refitted on who rated which of the most-rated items, and given the user's live history.
    With no history among those items, the user is shown the most rated.
    """
    hits, fitted = np.zeros(2), -1
    for now in times:
        if now // every != fitted:
            end = (fitted := now // every) * every
            rated = sparse.csr_array((np.ones(end, "f4"), (stream.user[:end], stream.item[:end])))
            rated.data[:] = 1
            items = np.argsort(-rated.sum(axis=0), kind="stable")[:most]
            gram = (rated[:, items].T @ rated[:, items]).toarray()
            inverse = linalg.inv(gram + penalty * np.eye(len(items), dtype="f4"))
            weights = np.ascontiguousarray(-inverse / np.diag(inverse))
            column = np.full(len(stream.item_ids), -1)
            column[items] = np.arange(len(items))
        if (wanted := column[stream.item[now]]) < 0:
            continue
        own = column[stream.item[:now][stream.user[:now] == stream.user[now]]][::-1]
        x = np.array([np.ones(len(own)), 0.5 ** (np.arange(len(own)) / 3)], "f4")
        scores = x[:, own >= 0] @ weights[own[own >= 0]]
        scores[:, own[own >= 0]] = -np.inf
        ahead = (scores > scores[:, [wanted]]).sum(1) + (
            scores[:, :wanted] == scores[:, [wanted]]
        ).sum(1)
        hits += ahead < 10
    return hits / len(times)


def certified(sim, askers):
    """Certificates of the items that have 1 to 4 ratings at the midpoint, by asker and item.

    The askers are every user so far, or those behind the events of the next twentieth.
    """
    stream, middle = sim.stream, len(sim.stream) // 2
    ratings = np.bincount(stream.item[:middle])
    items = np.flatnonzero((ratings >= 1) & (ratings <= 4))
    if askers == "users":
        users, positions = np.unique(stream.user[:middle]), middle
    else:
        positions = np.arange(middle, middle + len(stream) // 20)
        users = stream.user[positions]
    needed = certificates(sim.community, users, positions, items[:: 1 + len(items) // 500])
    return np.percentile(needed[needed < np.inf], [10, 50], method="lower")


def hits():
    columns = []
    for stream in map(trustsim.read_ratings, STREAMS):
        found = [
            next_liked(run(stream, name, **own), sample=SAMPLE) for name, own in RULES.values()
        ]
        rates = [one.measures()["hit_rate"] for one in found]
        columns.append([*rates, *ease(stream, found[0].times)])
    heading("Hit rate", "Rule", *STREAMS)
    for name, *rates in zip([*RULES, "EASE", "EASE, by recency"], *columns, strict=True):
        row(name, *(f"{rate:.3f}" for rate in rates))

    stream = trustsim.read_ratings("ml-100k")
    heading("Every liked event of ml-100k", "Rule", "Hit rate", "Less most liked", "95% margin")
    found = {
        name: next_liked(run(stream, policy, **own), sample=len(stream)).places > 0
        for name, (policy, own) in RULES.items()
        if policy != "vouched"
    }
    for name, hit in found.items():
        lead = hit.astype(float) - next(iter(found.values()))
        figures = (hit.mean(), lead.mean(), 1.96 * lead.std() / np.sqrt(len(lead)))
        row(name, *(f"{figure:.4f}" for figure in figures))


def proofs():
    heading("Accounts certified, for 90% and for half", "Data", "Users so far", "Next events")
    for name in STREAMS:
        sim = run(trustsim.read_ratings(name), "vouched")
        row(name, *("{:.0f}; {:.0f}".format(*certified(sim, who)) for who in ("users", "events")))


def trade():
    stream, points = trustsim.read_ratings("ml-100k"), []
    heading("The trade on ml-100k", "`caution`", "Hit rate", "For 90%", "For half")
    for caution in CAUTIONS:
        found = next_liked(sim := run(stream, "vouched", caution=caution), sample=SAMPLE)
        points.append((found.measures()["hit_rate"], *certified(sim, "users")))
        row(f"{caution:g}", f"{points[-1][0]:.3f}", *(f"{m:.0f}" for m in points[-1][1:]))
    rate, most, half = np.array(points).T
    with sheet(Path(__file__).parents[2] / "docs/images/caution.png", 6.4, 3.4) as page:
        axes = page.subplots()
        axes.plot(most, rate, "o-", color=style.BLUE, label="for 90% of users")
        axes.plot(half, rate, "o-", color=style.AMBER, label="for half of users")
        for caution, x, y in zip(CAUTIONS, half, rate, strict=True):
            name = "caution 1, the default" if caution == 1 else f"{caution:g}"
            axes.annotate(name, (x, y), (4, 4), textcoords="offset points", size=8)
        for name, level in zip(
            ("EASE", "EASE, by recency"), ease(stream, found.times), strict=True
        ):
            axes.axhline(level, color=style.GREY, linestyle="--", linewidth=1, zorder=0)
            axes.annotate(
                name, (1, level), (0, 3), ("axes fraction", "data"), "offset points", ha="right"
            )
        axes.set(xlabel="Certificate of an item with 1 to 4 ratings, in new accounts")
        axes.set(ylabel="Hit rate", xlim=(0, None))
        axes.legend(loc="lower left", bbox_to_anchor=(0, 0.12))


def speed():
    small, large = map(trustsim.read_ratings, ("ml-100k", "ml-1m-retimed"))
    liked = np.flatnonzero(small.rating >= 4)
    titles = (f"{len(liked):,} lists on ml-100k (CPU)", "One list on ml-1m-retimed: median, 95%")
    heading("Speed", "Policy", *titles)
    for policy in ("trust", "vouched"):
        sim = run(small, policy)
        sim.lists(small.user_ids[:2])
        _, wall, cpu = timed(sim.consult, requests=Requests(small.user[liked], liked))
        sim = run(large, policy)
        sim.principal(large.user_ids[1]).recommend()
        each = [timed(sim.principal(user).recommend)[1:] for user in large.user_ids[::30]]
        figures = 1000 * np.percentile(each, [50, 95], axis=0).ravel()
        ones = "{:.1f} ms ({:.1f}), {:.1f} ms ({:.1f})".format(*figures)
        row(f"`{policy}`", f"{wall:.1f} s ({cpu:.1f} s)", ones)


if __name__ == "__main__":
    run_named(speed, hits, proofs, trade)
