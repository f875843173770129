import math

import numpy as np
import pytest

import trustsim
from scenarios.measures.next_liked import next_liked, sample_size, wilson_interval
from tests.streams import generated, stream_of
from trustsim import POLICIES, Attack, Simulation


def test_by_hand():
    stream = stream_of(
        "ann a 5, ann a 4,"  # The first fifth.
        "ann b 5,"  # She has rated all there is, and gets no list.
        "bob b 4,"  # Second in [a, b].
        "bob c 1, cat c 3,"
        "cat b 5,"  # First in [b, a].
        "dan d 5,"  # Not in [b, a].
        "dan c 2, dan a 1"
    )
    hits = next_liked(Simulation(stream, "popular", half_life=0).run())
    assert (hits.times.tolist(), hits.places.tolist()) == ([2, 3, 6, 7], [0, 2, 1, 0])
    assert hits.measures() == pytest.approx(
        {
            "hit_rate": 2 / 4,
            "hit_ndcg": (1 + 1 / math.log2(3)) / 4,
            "catalogue_coverage": 2 / 3,
            "median_raters": np.median([1, 1, 2, 1, 3, 1]),
            "no_list_share": 1 / 4,
        }
    )
    table = hits.over_time(np.array([3, 5, 6, 10]))
    assert table[["position", "lists", "hit_rate"]].to_numpy().tolist() == [
        [3, 1, 0],
        [5, 1, 1],
        [10, 2, 0.5],
    ]


@pytest.mark.parametrize("policy", ["trust", "vouched", "mf"])
def test_the_lists_are_those_that_users_get_and_fake_events_are_not_tried(policy):
    attack = Attack(profiles=2, targets=["1"], at=60)
    sim = Simulation(generated(1, items=40), policy, interventions=[attack]).run()
    hits, events = next_liked(sim, liked=5), sim.predictions()[sim.genuine()][24:]
    places = []
    for event in events.query("rating == 5").itertuples():
        items = [item for item, _ in sim.seek(event.Index).principal(event.user).recommend()]
        places.append(items.index(event.item) + 1 if event.item in items else 0)
    assert hits.places.tolist() == places
    assert any(places)


def test_a_sample_is_said_and_is_the_same_under_any_seed():
    runs = [trustsim.run("replay", data=generated(2), liked_events=9, seed=n) for n in (0, 1)]
    assert runs[0].tables["hits"].equals(runs[1].tables["hits"])
    assert runs[0].summary["lists"].tolist() == [9]
    assert "from a sample" in runs[0].notes[0]
    assert not trustsim.run("replay", data=generated(2)).notes
    assert "hit_rate" not in trustsim.run("replay", data=generated(2), liked_events=0).summary


def test_long_streams_and_slow_policies_get_smaller_samples():
    cases = [("trust", 10**5), ("pearson", 10**5), ("trust", 10**6), ("trust", 10**8)]
    assert [sample_size(POLICIES[name], events) for name, events in cases] == [5000, 1000, 500, 200]


def test_a_scenarios_liked_goes_to_the_policies_that_count_likes():
    policies = ["popular", "bias", {"name": "vouched", "liked": 3}]
    result = trustsim.run("replay", data=generated(2), policies=policies, liked=5)
    assert [sim.policy.settings.get("liked") for sim in result.simulations.values()] == [5, None, 3]
    assert set(result.summary["lists"]) == {(generated(2).rating[24:] == 5).sum()}


def test_wilsons_interval():
    from scipy.stats import binomtest

    for hits in (0, 3, 20):
        expected = binomtest(hits, 20).proportion_ci(method="wilson")
        assert wilson_interval(hits / 20, 20) == pytest.approx(tuple(expected), abs=1e-4)


def test_a_mixed_communitys_hits_are_split_by_member():
    result = trustsim.run("replay", data=generated(3, items=40), policy="popular+vouched@50%")
    whole, parts = result.summary.iloc[0], result.summary[1:]
    assert (len(parts), parts["lists"].sum()) == (2, whole["lists"])
    assert np.average(parts["hit_rate"], weights=parts["lists"]) == pytest.approx(whole["hit_rate"])
