from dataclasses import replace

import numpy as np
import pytest

from tests.streams import SCALES, generated
from trustsim import (
    POLICIES,
    EventRisk,
    EventTrust,
    InputError,
    Policy,
    Simulation,
    Stream,
    TrustEngine,
)


class PlainValue(EventTrust):
    def setup(self):
        self.earned, self.events = self.table(), 0

    def trust_in(self, users):
        return self.earned[users] / max(self.events, 1)

    def learn(self, rating, users, ratings):
        self.earned[users] += 5 - np.abs(ratings - rating)
        self.events += 1


class WeightedMean(EventRisk):
    def predict(self, own_mean, ratings, weights):
        return np.average(ratings, weights=weights)


def predictions(policy, **settings):
    return Simulation(generated(1), policy, **settings).run().predictions()["prediction"]


@pytest.mark.parametrize("select", ["knr", "knn"])
def test_a_numpy_trust_engine_matches_the_built_in_one(select):
    own = predictions(Policy("own", PlainValue, transpose=True), k=3, select=select)
    np.testing.assert_allclose(own, predictions("trust", k=3, select=select))


def test_a_numpy_risk_engine_matches_the_built_in_one():
    own = predictions(Policy("own", PlainValue, WeightedMean))
    np.testing.assert_allclose(own, predictions("trust-knr", select="threshold", aggregate="eq4"))


def test_weights_that_are_not_numbers_are_refused():
    class Broken(PlainValue):
        def trust_in(self, users):
            return np.full(len(users), np.nan)

    with pytest.raises(InputError, match=r"Broken\.trust_in"):
        predictions(Policy("own", Broken))


def test_engines_know_the_event_in_hand_and_number_users_by_arrival():
    seen = []

    class Watching(PlainValue):
        def learn(self, rating, users, ratings):
            seen.append((self.user, self.item, self.time, users.tolist()))
            super().learn(rating, users, ratings)

    class ByItem(EventRisk):
        def predict(self, own_mean, ratings, weights):
            return {"b": self.time / 10}.get(self.item)

    stream = Stream.of(["bob"] * 3 + ["ann"] * 3, [*"abcabc"], [3] * 6, [1, 2, 3, 10, 20, 30])
    sim = Simulation(replace(stream, scale=SCALES[0]), Policy("own", Watching, ByItem))
    sim.append("spam", "a", 3, fake=True)
    assert sim.run().predictions()["prediction"][5] == 2
    assert ("ann", "a", 10, [0, 1]) in seen
    assert ("ann", "b", 20, [1]) in seen
    assert "declined" in sim.seek(6).step().explanation.reason


@pytest.mark.parametrize(
    "weights",
    [
        lambda block: np.ones(block.size // 2),
        lambda block: np.ones((block.size, 2)),
        lambda block: np.full(block.size, np.nan),
        lambda block: None,
    ],
)
def test_a_block_of_wrong_weights_is_refused(weights):
    class Broken(TrustEngine):
        def weigh(self, block):
            return weights(block)

    with pytest.raises(InputError, match=r"Broken\.weigh"):
        predictions(Policy("own", Broken))


def test_an_engine_that_edits_its_block_harms_nothing():
    class Even(TrustEngine):
        def weigh(self, block):
            return [1] * block.size

    class Meddling(Even):
        def weigh(self, block):
            block.rows["stop"] = 10**9
            return super().weigh(block)

    meddled = predictions(Policy("own", Meddling))
    assert meddled.notna().any()
    assert meddled.equals(predictions(Policy("own", Even)))


@pytest.mark.parametrize(
    ("part", "field", "value"),
    [
        (0, "end", 10**8),
        (0, "begin", -1),
        (0, "reason", 200),
        (1, "slot", 10**8),
        (1, "user", 10**8),
    ],
)
def test_a_verdict_that_points_outside_is_refused(part, field, value):
    class Broken(POLICIES["trust"].risk):
        def judge(self, block, weights):
            verdict = super().judge(block, weights)
            verdict[part][field] = value
            return verdict

    with pytest.raises(InputError, match=r"Broken\.judge"):
        predictions(Policy("own", PlainValue, Broken))


def test_parts_that_do_not_fit_are_refused_at_once():
    with pytest.raises(InputError, match="Corrections reads the ledger Surprises"):
        Policy("own", POLICIES["trust"].trust, POLICIES["calibrated"].risk)
    with pytest.raises(InputError, match="subclass of TrustEngine"):
        Policy("own", WeightedMean)
    with pytest.raises(InputError, match="must define learn and trust_in"):
        Policy("own", EventTrust)
