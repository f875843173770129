import numpy as np
import pytest

from tests.streams import generated
from trustsim import EventRisk, EventTrust, InputError, Policy, Simulation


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
