from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from numpy.testing import assert_array_equal

import trustsim
from principals.stream import Source
from scenarios.measures.decisions import auc_and_precision, calibration, decision_measures
from tests.streams import generated, seeds, stream_of
from trustsim import POLICIES, EventRisk, InputError, Mixed, Policy, Scale, Simulation, Stream

PEERS = Source(peers=True)
MIXED = Mixed("trust", {"1": "wary", "2": "mf"}, {"calibrated": 0.4})
KINDS = ["trust", "pearson", "wary", "beta-reputation", "mf", MIXED]


def peers(seed, **options):
    return replace(generated(seed, events=60, **options), source=PEERS)


def risks(stream, policy, **terms):
    return Simulation(stream, policy).run().decisions(**terms)["risk"].to_numpy()


@pytest.mark.parametrize("policy", [*POLICIES, MIXED], ids=str)
def test_decide_gives_what_decisions_had_before_each_event(policy):
    sim = Simulation(peers(1), policy).run()
    frame = sim.decisions(below=4, stake=0.7)
    assert frame.drop(columns=["risk", "act"]).equals(sim.predictions())
    assert frame["risk"].between(0, 1).all()
    assert frame["act"].equals(1 - frame["risk"] > 0.7 * frame["risk"])
    tied = frame[frame["timestamp"].diff() == 0]
    for event in tied.iloc[[9, 2, 3, -1]].itertuples():
        decision = sim.seek(event.Index).principal(event.user).decide(event.item, 4, 0.7)
        assert (decision.risk, decision.act) == (event.risk, event.act)
        assert f"{event.risk:.1%}" in decision.reason


@pytest.mark.parametrize("policy", KINDS, ids=str)
@settings(max_examples=3)
@given(seed=seeds)
def test_a_risk_comes_from_the_past_alone(policy, seed):
    past, future = (peers(seed + n).to_frame().iloc[:, :3] for n in range(2))
    future.iloc[:30], future.iloc[30, :2] = past.iloc[:30], past.iloc[30, :2]
    one, other = (
        risks(Stream.of(*frame.T.to_numpy(), scale=Scale(1, 5, 1), source=PEERS), policy)
        for frame in (past, future)
    )
    assert_array_equal(one[:31], other[:31])
    assert (one[31:] != other[31:]).any()


@pytest.mark.parametrize("policy", KINDS, ids=str)
def test_feeding_forking_and_asking_change_no_risk(policy):
    stream = peers(2)
    whole, live = (
        risks(stream, policy),
        Simulation(Stream.empty(stream.scale, source=PEERS), policy),
    )
    for step in live.feed(stream.to_frame().itertuples(index=False)):
        if step.position % 20 == 7:
            live.principal(step.user).decide(step.user, below=2)
            live.web_of_trust()
            live.decisions(stake=2)
            assert_array_equal(live.fork().decisions()["risk"], whole[: live.position])
    assert_array_equal(live.decisions()["risk"], whole)


def test_a_changed_past_changes_the_risks():
    sim = Simulation(peers(3), "wary").run()
    before = sim.decisions()["risk"]
    sim.seek(20).append("new", sim.stream.item_ids[:5], 1)
    expected = sim.run().predictions()
    replayed = Stream.of(*expected.iloc[:, :3].T.to_numpy(), source=PEERS)
    assert_array_equal(sim.decisions()["risk"], risks(replayed, "wary"))
    assert sim.decisions()["risk"].iloc[-1] != before.iloc[-1]


def test_in_a_mixture_each_gets_the_risks_of_its_own_policy():
    stream = peers(4)
    sim = Simulation(stream, MIXED).run()
    frame = sim.decisions()
    for member in MIXED.members:
        own = [sim.principal(user).policy.name == member.name for user in frame["user"]]
        assert any(own)
        assert_array_equal(frame["risk"][own], risks(stream, member)[own])


@pytest.mark.parametrize("policy", ["trust", "wary", "beta-reputation"])
@pytest.mark.parametrize("below", [2, 4])
def test_risks_match_the_losses_that_follow(policy, below):
    stream = trustsim.SyntheticCommunity(users=100, items=100, ratings=5000).stream()
    risk, lost = risks(stream, policy, below=below), stream.rating < below
    measures = decision_measures(risk, risk < 0.5, lost, 1)
    assert measures["calibration_error"] < 0.04
    assert measures["auc"] > 0.6


class Share(EventRisk):
    def predict(self, own_mean, ratings, weights):
        return ratings.mean()

    def risk(self, own_mean, ratings, weights, below):
        return np.average(ratings < below, weights=weights)


def test_a_risk_engine_may_give_its_own_risk():
    stream = stream_of("bob d 5, cat d 1, ann d 5, bob e 2, cat e 5, ann e 1")
    sim = Simulation(stream, Policy("share", POLICIES["trust"].trust, Share)).run()
    assert sim.decisions()["risk"].iloc[-1] == pytest.approx(1 / 1.2)
    assert sim.decisions()["risk"].iloc[0] == 0.5  # It had nobody to hear.
    assert sim.seek(5).principal("ann").decide("e", below=2).risk == 0

    class Wild(Share):
        def risk(self, *_):
            return 7

    with pytest.raises(InputError, match=r"Wild\.risk must be from 0 to 1, not 7"):
        Simulation(stream, Policy("wild", POLICIES["trust"].trust, Wild)).run().decisions()


@pytest.mark.parametrize(
    "terms",
    [{"below": 1}, {"below": 6}, {"below": "3"}, {"below": np.nan}, {"stake": 0}, {"stake": None}],
)
def test_senseless_terms_are_refused(terms):
    with pytest.raises(InputError, match=next(iter(terms))):
        Simulation(peers(0)).decisions(**terms)


@pytest.mark.parametrize("scale", [Scale(0, 1, 0.1), Scale(0, 1)])
def test_a_rating_of_exactly_below_is_no_loss(scale):
    sim = Simulation(stream_of("a x 0.7, b x 0.6", scale), "beta-reputation", calibrate=False)
    assert sim.decisions().empty
    assert sim.seek(1).principal("b").decide("x", below=0.7).risk == 1 / 3
    assert sim.principal("b").decide("x", below=0.71).risk == 2 / 3
    assert not sim.principal("b").decide("x", below=0.7, stake=2).act  # A tie.


def test_measures_by_hand():
    risk, lost = np.array([0.9, 0.6, 0.6, 0.1, 0.1]), np.array([1, 1, 0, 0, 0], bool)
    assert auc_and_precision(risk, lost) == pytest.approx(
        {"auc": 5.5 / 6, "average_precision": 5 / 6}
    )
    assert calibration(risk, lost).to_numpy().tolist() == [[2, 0.1, 0], [2, 0.6, 0.5], [1, 0.9, 1]]
    expected = {
        "losses_avoided": 1 / 2, "good_deals_refused": 0, "payoff": 1 / 5, "payoff_always": -1 / 5,
        "payoff_hindsight": 3 / 5, "calibration_error": 0.1,
    }  # fmt: skip
    measures = decision_measures(risk, risk < 0.7, lost, stake=2)
    assert {name: measures[name] for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize("policy", [name for name in POLICIES if POLICIES[name].has_web])
def test_a_history_of_trust_is_trust_at_each_of_its_positions(policy):
    often = {"refresh": 20} if "refresh" in POLICIES[policy].fields else {}
    sim = Simulation(replace(generated(5, events=300), source=PEERS), policy, **often)
    assert sim.principal("1").trust_history("2")["trust"].tolist() == [
        sim.principal("1").trust_in("2")
    ]
    history = sim.seek(250).principal("1").trust_history("2")
    assert history["position"].iloc[-1] == 250
    assert_array_equal(history["timestamp"], sim.stream.timestamp[history["position"] - 1])
    asked = [sim.seek(at).principal("1").trust_in("2") for at in history["position"]]
    assert history["trust"].tolist() == asked
    assert (len(set(asked)) == 1) == (policy in ("random", "bias", "beta-reputation", "popular"))


def test_a_peer_whom_nobody_has_rated_can_be_decided_on():
    sim = Simulation(replace(stream_of("a b 5, b a 5, c a 4"), source=PEERS), "wary").run()
    assert sim.principal("a").decide("c").item == "c"
    with pytest.raises(InputError, match="no item 'd'"):
        sim.principal("a").decide("d")


def test_the_web_among_peers_is_signed():
    stream = stream_of("a b 5, a c 4, a d 1, a e 2, a f 3, b a 1, b a 4, b b 5")
    sim = Simulation(replace(stream, source=PEERS)).run()
    edges = sim.web_of_trust(top=1).edges(data="trust")
    assert list(edges) == [("a", "b", 1), ("a", "d", -1), ("b", "a", 0.5)]
    assert sim.seek(6).web_of_trust()["b"]["a"]["trust"] == -1
    assert sim.web_of_trust().nodes["e"] == {
        "joined": 3, "fake": False, "flagged": False, "received": -0.5,
    }  # fmt: skip
    assert not sim.web_of_trust(learnt=True).edges
