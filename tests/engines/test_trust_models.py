"""beta-reputation, profile-trust, influence-limiter, wary and fading trust."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx  # noqa: PT013

import trustsim
from engines.risk.forecast import Cases
from engines.risk.wary import WaryForecaster
from principals.stream import Source
from scenarios.measures.decisions import auc_and_precision
from tests.streams import generated, seeds, stream_of
from trustsim import InputError, Simulation, Stream, check_invariants

PEERS = Source(peers=True)


def ran(text, policy, **settings):
    return Simulation(replace(stream_of(text), source=PEERS), policy, **settings).run()


def test_beta_reputation_by_hand():
    events = "a x 5, b x 1, a x 4, me y 3"
    me = ran(events, "beta-reputation", memory=1, calibrate=False).principal("me")
    assert me.predict("x") == approx(1 + 4 * (1 + 0 + 0.75 + 1) / 5)
    assert me.decide("x").risk == approx(2 / 5)
    me = ran(events, "beta-reputation", memory=0.5, beta=0.9, calibrate=False).principal("me")
    assert me.predict("x") == approx(1 + 4 * (0.25 + 0 + 0.75 + 1.8) / 3.75)
    assert me.decide("x").risk == approx((0.5 + 0.2) / 3.75)


def test_profile_trust_by_hand():
    # bob alone predicts 3 + (5 - 3) = 5 for ann on y, which is right, and 1 on z, which is not.
    events = "bob x 3, bob y 5, bob z 1, ann x 3, ann y 5, ann z 4, cat y 5"
    sims = [ran(events, "profile-trust", refresh=6), ran(events, "pearson")]
    weight, alike = (sim.principal("ann").trust_in("bob") for sim in sims)
    assert alike == approx(0.5 * 3 / 50)
    assert weight == approx(2 * alike * 0.5 / (alike + 0.5))
    # On z, ann's mean was 4, so bob's advice was 2: a tolerance over 2 lets it pass.
    lenient = ran(events, "profile-trust", refresh=6, tolerance=2.5).principal("ann")
    assert lenient.trust_in("bob") == approx(2 * alike / (alike + 1))
    strict = ran(events.replace("ann y 5", "ann y 4"), "profile-trust", refresh=6)
    assert strict.principal("ann").trust_in("bob") == 0  # Off by exactly 1, and then by 2.5.


def test_the_influence_limiter_by_hand():
    sim = ran("bob x 5, cat x 1, ann x 5", "influence-limiter", reputation=0.5)
    # From 1/2, bob would move to 3/4 and gets 5/8. cat would move to 3/8 and gets 1/2.
    account = sim.seek(2).principal("ann").explain("x")
    assert {part.user: part.contribution for part in account.parts} == {"bob": 0.5, "cat": -0.5}
    assert account.prediction == 3
    assert sim.run().principal("ann").trusted() == approx(
        {"bob": 0.5 + 0.5 * (1 / 4 - 1 / 16), "cat": 0.5 + 0.5 * (9 / 64 - 25 / 64)}
    )


def damage(stream, policy, **settings):
    """What the moves of the sybils added to the target's squared errors, on a scale of 0 to 1."""
    sim, total, order = Simulation(stream, policy, **settings), 0.0, {}
    while not sim.finished:
        step = sim.step()
        order[step.user] = step.position
        if step.user == "target" and step.prediction is not None:
            error = (step.explanation.base - step.rating) / 4
            for part in sorted(step.explanation.parts, key=lambda part: order[part.user]):
                before, error = error, error + part.contribution / 4
                total += (error**2 - before**2) * part.user.startswith("sybil")
    return total


def besieged(seed, sybils, honest_for):
    """Sybils who know the target's ratings tell the truth for a while, and then the opposite."""
    rng, events = np.random.default_rng(seed), []
    for item in range(80):
        truth = rng.choice([1, 5])
        said = {f"sybil{n}": truth if item < honest_for else 6 - truth for n in range(sybils)}
        said |= {"other": rng.integers(1, 6)}
        events += [(user, item, said[user]) for user in rng.permutation(list(said))]
        events.append(("target", item, truth))
    return Stream.of(*zip(*events, strict=True))


@settings(max_examples=12)
@given(seeds, st.integers(1, 5), st.sampled_from([0.01, 0.2, 1]), st.sampled_from([0, 5, 30]))
def test_sybils_cannot_pass_the_influence_limiters_bound(seed, sybils, reputation, honest_for):
    stream = besieged(seed, sybils, honest_for)
    assert damage(stream, "influence-limiter", reputation=reputation) <= sybils * reputation + 1e-9


def test_liars_do_damage_of_the_bounds_order_and_far_more_without_it():
    stream, bound = besieged(0, 3, honest_for=0), 3 * 0.2
    assert bound / 4 < damage(stream, "influence-limiter", reputation=0.2) < bound
    assert damage(stream, "beta-reputation") > 10 * bound


def test_wary_weighs_a_rater_by_its_own_standing():
    sim = ran("a crook 1, a saint 5, crook x 1, saint x 5, me y 3", "wary")
    me = sim.principal("me")
    assert (me.trust_in("crook"), me.trust_in("saint")) == approx((1 - 1.1 / 2, 1 - 0.1 / 2))
    assert me.predict("x") == approx(3 + (0.95 * 2 - 0.9 * 0.45 * 2) / (2 + 0.95 + 0.9 * 0.45))


def test_warys_signs_by_hand():
    sim = ran("a x 1, me y 1, x me 5, b z 3, me x 1", "wary")
    community = sim.community
    case = Cases(
        community.users.numbers(["me"]), community.items.numbers(["x"]), np.array([4]), None
    )

    def signs(**settings):
        chosen = sim.policy.using(**settings).risk_settings
        return WaryForecaster(community.log, chosen, 3).evidence(case)[0].tolist()

    partner = [1, np.log(10), np.log(10), 1 / (1 + np.log(4)), 0, np.log(2)]
    own = [np.log(11), np.log(11), 1 / (1 + np.log(3))]
    assert signs() == approx([*partner, *own, 1, 0])
    assert signs(own_record=False, reply=False) == approx([*partner, 0, 0, 0, 0, 0])


@pytest.mark.parametrize("policy", ["wary", "beta-reputation", "influence-limiter"])
def test_a_user_in_quarantine_is_not_heard(policy):
    sim = ran("a x 5, liar x 1, me y 3", policy)
    sim.community.quarantine(sim.community.users.numbers(["liar"]))
    assert sim.principal("me").predict("x") == ran("a x 5, me y 3", policy).principal("me").predict(
        "x"
    )


def test_fading_trust_by_hand():
    frame = stream_of("bob x 5, ann x 5, bob y 1, ann y 5, ann z 3").to_frame()
    days = 86_400 * np.array([0, 0, 1, 2, 6])
    stream = Stream.of(
        frame["user"], frame["item"], frame["rating"], days, scale=trustsim.Scale(1, 5, 1)
    )

    def trust(**settings):
        return Simulation(stream, **settings).run().principal("ann").trust_in("bob")

    assert trust(half_life=1) == approx((1 / 4 + 0.2 / 2) / (1 / 4 + 1 / 2 + 1))
    assert trust(half_life="2 days") == approx((1 / 8 + 0.2 / 4) / (1 / 8 + 1 / 4 + 1))
    assert trust(half_life="48h") == trust(half_life="2 days")
    assert trust(half_life="1", beta=0.5) == approx((0.5 + 0.35) / (1 + 1.75))


@pytest.mark.parametrize(
    "settings", [{}, {"beta": 0.3, "potential": 0.1}, {"sharpness": 3, "select": "knn"}]
)
def test_an_endless_half_life_forgets_nothing(settings):
    plain, faded = (
        Simulation(generated(3), half_life=length, **settings).run().predictions()
        for length in (None, 1e15)
    )
    pd.testing.assert_frame_equal(plain, faded)


@pytest.mark.parametrize("half_life", [2, "3 days"])
def test_fading_trust_keeps_the_invariants(half_life):
    check_invariants("trust", 2, half_life=half_life, beta=0.2)


@pytest.mark.parametrize(
    "settings",
    [
        *({"half_life": value} for value in (0, -3, "soon", "3 m", "3 months", True, np.inf)),
        {"half_life": 3, "evidence": "all"},
        {"half_life": "3 days"},  # The ratings have no times.
    ],
)
def test_a_senseless_half_life_is_refused(settings):
    with pytest.raises(InputError, match="half_life"):
        Simulation(stream_of("a x 1"), **settings)


@pytest.mark.usefixtures("data")
def test_risks_on_bitcoin_otc():
    stream = trustsim.read_ratings("bitcoin-otc")

    def ranked(policy, **settings):
        risks = Simulation(stream, policy, **settings).run().decisions(below=0)["risk"]
        return tuple(auc_and_precision(risks.to_numpy(), stream.rating < 0).values())

    assert ranked("beta-reputation", memory=1, calibrate=False) == approx((0.742, 0.378), abs=1e-3)
    auc, precision = ranked("wary")
    assert auc > 0.92
    assert precision > 0.78
