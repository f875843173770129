"""`vouched` and `popular`: their scores, and the certificate under attack."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engines.ledgers.likes import liked_level
from principals.queries.certificates import NEW_ITEM, certificates
from tests.streams import seeds, stream_of
from trustsim import InputError, Mixed, Policy, Scale, Simulation, Stream

DAY = 86_400
FAR_FUTURE = 4e9


def community(seed, events=400, users=10, items=40, days=200):
    rng = np.random.default_rng(seed)
    who, what = rng.integers(users, size=events), rng.integers(items, size=events)
    times = DAY * rng.integers(days, size=events)
    return Stream.of(who, what, rng.integers(1, 6, events), times, scale=Scale(1, 5, 1))


def literal_votes(events, asker):
    """The manual's definition, by voter and item, with each voter's trust."""
    histories = {user: list(own.itertuples()) for user, own in events.groupby("user")}
    own = histories.pop(asker)[::-1]
    x = 0.5 ** (np.arange(min(len(own), 20)) / 4)
    x /= np.linalg.norm(x)
    votes, trust = {}, {}
    for voter, history in histories.items():
        last = {event.item: (place, event) for place, event in enumerate(history)}
        shared = [
            (
                last[mine.item][0],
                weight / (1 + ((mine.rating >= 4) != (last[mine.item][1].rating >= 4))),
            )
            for mine, weight in zip(own, x, strict=False)
            if mine.item in last
        ]
        trust[voter] = sum(weight for _, weight in shared) / math.sqrt(len(last) + 30)
        gain = 4.65 * math.sqrt(len({mine.item for mine in own}) + 30)
        for item, (place, event) in last.items():
            near = sum(w * 0.9 ** abs(place - at) for at, w in shared if -24 <= place - at < 24)
            fresh = 2 ** ((event.timestamp - own[0].timestamp) / (90 * DAY))
            if event.rating >= 4:
                votes[voter, item] = min(1, fresh * (0.027 + gain * trust[voter] * near))
    return votes, trust


@pytest.mark.parametrize("seed", range(3))
def test_votes_trust_and_scores_follow_the_definition(seed):
    stream = community(seed, events=600, items=150)
    sim, positions = Simulation(stream, "vouched").run(), [90, 91, 300, 310, 600]
    lists = sim.lists("1", positions, n=5)
    for position in positions:
        votes, trust = literal_votes(stream.to_frame()[:position], "1")
        asker = sim.seek(position).principal("1")
        assert {voter: asker.trust_in(voter) for voter in trust} == pytest.approx(trust)
        for row in lists[lists["position"] == position].itertuples():
            expected = {voter: vote for (voter, item), vote in votes.items() if item == row.item}
            assert asker.voters(row.item) == pytest.approx(expected, rel=0.006)  # A step of fading.
            assert row.score == pytest.approx(sum(asker.voters(row.item).values()))
            assert row.item not in asker.ratings


def listed(sim, user, n):
    return [entry.item for entry in sim.principal(user).recommend(n)]


def cheapest_attack(sim, accounts, item):
    """A like from the far future is a whole vote, with no filler that could help a rival."""
    fork = sim.fork()
    fork.append([f"fake-{n}" for n in range(accounts)], item, 5, timestamps=FAR_FUTURE, fake=True)
    return fork


options = st.fixed_dictionaries(
    {
        "caution": st.sampled_from([0.1, 1, 1000]),  # At 1000 every vote is 1, and scores tie.
        "least_raters": st.sampled_from([1, 1, 6]),
        "newcomers": st.sampled_from(["lately", "ever"]),
    }
)
times = st.floats(-1e18, 1e18) | st.floats(0, 400 * DAY)
ratings = st.lists(st.tuples(st.integers(0, 45), st.integers(1, 5), times), max_size=12)


@settings(max_examples=60)
@given(seeds, st.integers(5, 400), options, st.sampled_from([1, 3, 10]), st.data())
def test_no_attack_wins_with_one_account_too_few(seed, position, options, n, data):
    stream = community(seed, users=25)
    sim = Simulation(stream, "vouched", **options).run(until=position)
    user = data.draw(st.sampled_from(list(stream.user_ids)))
    item = data.draw(st.sampled_from([*stream.item_ids, None]))
    needed, item = sim.principal(user).certificate(item, n), item or "new"
    assert (needed == 0) == (item in listed(sim, user, n))
    assert (needed == math.inf) == (item in sim.principal(user).ratings)
    if not 1 < needed < math.inf:
        return
    fork, own = sim.fork(), list(sim.principal(user).ratings.items())
    for account in range(needed - 1):
        copied = [(other, rating, 0) for other, rating in own] * data.draw(st.booleans())
        pushes = [(item, 5, data.draw(times))] * data.draw(st.integers(0, 2))
        items, stars, when = zip(
            *data.draw(ratings), *copied, *pushes, (item, 5, 1e18), strict=True
        )
        fork.append(f"fake-{account}", items, stars, timestamps=when, fake=True)
    assert item not in listed(fork, user, n)
    before, after = (one.lists(user, n=100).set_index("item")["score"] for one in (sim, fork))
    assert (after[before.index] - before).between(0, needed - 1 + 1e-9).all()


@pytest.mark.parametrize("options", [{}, {"caution": 1000}, {"least_raters": 8}])
def test_the_certified_number_wins_and_one_fewer_does_not(options):
    sim, tried = Simulation(community(0, users=25), "vouched", **options).run(), set()
    for item in [*sim.stream.item_ids, None]:
        if 0 < (needed := sim.principal("1").certificate(item)) < math.inf:
            attacks = [cheapest_attack(sim, m, item or "new") for m in (needed - 1, needed)]
            assert [(item or "new") in listed(one, "1", 10) for one in attacks] == [False, True]
            tried.add(needed)
    assert len(tried) > 2


def test_a_tie_goes_to_the_item_that_was_rated_first():
    stream = stream_of("ann x 5, bob early 1, bob top 5, cat top 5, cat late 1")
    ann = Simulation(stream, "vouched", caution=1000).run().principal("ann")
    assert ann.voters("top") == {"bob": 1, "cat": 1}
    assert [ann.certificate(item, 1) for item in ("top", "early", "late", None)] == [0, 2, 3, 3]
    assert (ann.certificate("late", 2), ann.certificate("x")) == (1, math.inf)


def test_a_newcomer_is_promised_nothing_unless_votes_never_fade():
    stream = stream_of("ann a 5, bob a 4, bob b 1, cat b 5")
    for newcomers, needed in (("lately", 1), ("ever", 3)):
        cat = Simulation(stream, "vouched", newcomers=newcomers).run(until=3).principal("cat")
        assert (cat.recommend()[0].item, cat.certificate("b", 1)) == ("a", needed)


def test_many_certificates_are_those_of_each():
    sim = Simulation(community(1, users=25), "vouched").run()
    users, positions, ids = [3, 0, 3], [400, 200, 100], sim.stream.item_ids
    many = certificates(sim.community, users, positions, [*range(len(ids)), NEW_ITEM])
    for row, user, position in zip(many, users, positions, strict=True):
        principal = sim.seek(position).principal(sim.stream.user_ids[user])
        assert row.tolist() == [principal.certificate(item) for item in [*ids, None]]


@pytest.mark.parametrize(
    "policy",
    ["trust", "popular", Mixed("vouched", {"1": "bias"}), Mixed("vouched", rank="prediction")],
)
def test_other_lists_have_no_certificate(policy):
    with pytest.raises(InputError, match="no certificate"):
        Simulation(community(0), policy).run().principal("1").certificate("1")


def test_popular_fades_likes_and_drops_those_that_no_longer_hold():
    stream = stream_of("ann a 5, bob a 4, cat b 5, cat c 5, bob d 3, cat c 1, dan e 1")
    sim = Simulation(stream, "popular", half_life=1).run()
    scores = sim.lists("dan").set_index("item")["score"]
    assert list(scores.items()) == [("b", pytest.approx(2**-5)), ("a", pytest.approx(3 * 2**-7))]
    sim = Simulation(stream, "popular", half_life=0, liked=3).run()
    assert sim.lists("dan").set_index("item")["score"].to_dict() == {"a": 2, "b": 1, "d": 1}


@pytest.mark.parametrize("policy", ["popular", "vouched"])
def test_a_user_in_quarantine_has_no_vote(policy):
    sim = Simulation(stream_of("ann x 5, bob a 5, cat b 5, dan x 1"), policy).run(until=3)
    sim.community.quarantine(np.array([1]))
    assert sim.run().lists("ann", [2, 4])["item"].tolist() == ["a", "b"]


@pytest.mark.parametrize(
    ("scale", "least"),
    [
        ((1, 5, 1), 4),
        ((0.5, 5, 0.5), 4),
        ((1, 10, 1), 8),
        ((0, 10, 1), 8),
        ((0, 1, 1), 1),
        ((-10, 10), 6),
    ],
)
def test_a_like_begins_four_fifths_of_the_way_up(scale, least):
    assert Scale(*scale).levels(least) == liked_level(Scale(*scale))


def test_a_like_is_on_the_scale():
    with pytest.raises(InputError, match="outside the scale"):
        Simulation(community(0), "popular", liked=8)


def test_a_risk_engine_of_ones_own_can_score_items():
    popular = Simulation(community(0), "popular").policy

    class Newest(popular.risk):
        columns = 0

        def scores(self, positions):
            items = self.context.log.item_capacity + self.columns
            return np.tile(np.arange(items), (len(positions), 1))

    policy = Policy("newest", popular.trust, Newest, popular.ledger)
    sim = Simulation(stream_of("ann a 1, bob b 1, bob c 1, ann d 1, bob e 1"), policy).run(until=4)
    assert listed(sim, "ann", 10) == ["c", "b"]
    Newest.columns = 1
    with pytest.raises(InputError, match=r"Newest\.scores must give"):
        listed(sim, "ann", 10)
