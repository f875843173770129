import sys

import numpy as np
import pytest
import surprise
from numpy.testing import assert_array_equal
from river import reco

import trustsim
from principals.prediction.seam import Questions, Requests
from tests.streams import generated, stream_of
from trustsim import ByItem, InputError, Model, Simulation, from_river, from_surprise

STREAM = generated(1, events=300, users=20, items=40)


class ItemMean(Model):
    total, count = ByItem(), ByItem()

    def learn(self, users, items, ratings, timestamps):
        self.total[items] += ratings
        self.count[items] += 1

    def predict(self, users, items):
        return self.total[items] / np.where(self.count[items], self.count[items], np.nan)


def predictions(sim):
    return sim.run().predictions()["prediction"].to_numpy()


def fitted_svd(events):
    latest = events.drop_duplicates(["user", "item"], keep="last")[["user", "item", "rating"]]
    data = surprise.Dataset.load_from_df(latest, surprise.Reader(rating_scale=(1, 5)))
    return surprise.SVD(n_factors=3, random_state=0).fit(data.build_full_trainset())


@pytest.mark.parametrize("given", [ItemMean, ItemMean()])
def test_a_model_predicts_each_event_from_those_before(given):
    sim = Simulation(stream_of("bob a 4, ann a 1, cat a 5, ann b 2"), given)
    assert_array_equal(predictions(sim), [np.nan, 4, 2.5, np.nan])
    assert sim.principal("bob").explain("b").base == 2
    assert "declined" in sim.seek(0).step().explanation.reason


def test_a_model_keeps_the_invariants():
    trustsim.check_invariants(ItemMean, streams=1)


def test_what_a_model_cannot_give_is_absent():
    sim = Simulation(STREAM, ItemMean).run()
    assert np.isnan(sim.answers()["fake_share"]).all()
    for ask in (sim.web_of_trust, sim.principal("1").trusted, lambda: sim.principal(1).trust_in(2)):
        with pytest.raises(InputError, match="no web of trust"):
            ask()


def test_a_model_is_replayed_once_and_cannot_tell_who_is_fake():
    learnt = []

    class Spy(ItemMean):
        def learn(self, users, items, ratings, timestamps):
            learnt.append((int(users[0]), int(items[0]), timestamps[0]))

    sim = Simulation(stream_of("bob a 4, ann b 1, cat c 5"), Spy).run(until=1)
    sim.append("spam", "c", 5, fake=True)
    sim.run().consult(Questions([0], [1], [3, 1]), Requests([0], [2]), predicting=True)
    sim.predictions()
    assert learnt == [(0, 0, 0), (1, 1, 0), (2, 2, 1), (3, 1, 2)]


def test_a_model_does_not_hear_users_in_quarantine():
    def quarantine(sim):
        yield sim.at(1)
        sim.community.quarantine(sim.community.users.numbers(["bob"]))

    stream = stream_of("bob a 4, bob a 1, bob b 1, ann a 5, ann b 5")
    assert_array_equal(
        predictions(Simulation(stream, ItemMean, interventions=quarantine)),
        [np.nan, 4, np.nan, 4, np.nan],
    )
    refitted = Simulation(stream, "surprise:BaselineOnly", every=1, interventions=quarantine)
    assert refitted.run().principal("ann").predict("a") == 5


@pytest.mark.parametrize("said", [None, [1, 2, 3], "good"])
def test_a_wrong_answer_is_refused(said):
    class Wrong(ItemMean):
        def predict(self, users, items):
            return said

    with pytest.raises(InputError, match=r"Wrong\.predict must return a number"):
        predictions(Simulation(STREAM, Wrong))


@pytest.mark.parametrize(
    "policy",
    [from_river(reco.BiasedMF(n_factors=4, seed=5)), {"name": "river:BiasedMF", "n_factors": 4}],
)
def test_river_equals_a_plain_loop(policy):
    model, plain = reco.BiasedMF(n_factors=4, seed=5), []
    for user, item, rating, _ in STREAM.to_frame().itertuples(index=False):
        plain.append(model.predict_one(user, item))
        model.learn_one(user, item, rating)
    [policy] = trustsim.load_scenario("replay", policies=[policy]).policies
    assert_array_equal(predictions(Simulation(STREAM, policy, seed=5)), np.clip(plain, 1, 5))


def test_surprise_equals_a_plain_refit_at_the_cuts_and_after_an_injection():
    policy = from_surprise(surprise.SVD(n_factors=3, random_state=0), every=100)
    sim = Simulation(STREAM, policy).run(until=150)
    sim.append("spam", STREAM.item_ids[:10], 5, fake=True)
    just_after = sim.principal("1").predict("3")
    events, plain = sim.run().predictions(), [np.nan] * 100
    for start, stop in ((100, 160), (160, 210), (210, 310)):
        model = fitted_svd(events[:start])
        plain += [model.predict(*pair).est for pair in events[["user", "item"]][start:stop].values]
    assert_array_equal(events["prediction"], plain)
    assert just_after == fitted_svd(events[:160]).predict("1", "3").est


def test_a_refitted_model_is_evaluated_on_all_of_its_training_set():
    train, test = trustsim.split(STREAM, "80%")
    policy = from_surprise(surprise.SVD(n_factors=3, random_state=0))
    model = fitted_svd(train.to_frame())
    plain = [model.predict(*pair).est for pair in test.to_frame()[["user", "item"]].values]
    assert_array_equal(trustsim.evaluate(train, test, policy).predictions, plain)


@pytest.mark.parametrize("name", ["river:BiasedMF", "surprise:SVD"])
def test_an_attack_runs_on_an_outside_model(name):
    settings = {"every": 100} if "surprise" in name else {}
    result = trustsim.run("attack", data=STREAM, policy=name, size=0.5, targets=["1"], **settings)
    assert result.tables["exposure"]["shift"].max() > 0
    assert result.summary.filter(like="fake_").columns.empty


def test_names_and_missing_packages_are_explained(monkeypatch):
    with pytest.raises(InputError, match="Did you mean 'BiasedMF'"):
        Simulation(STREAM, "river:BiasMF")
    with pytest.raises(InputError, match="n_factors"):
        Simulation(STREAM, "surprise:SVD", factors=3)
    with pytest.raises(InputError, match=r"from_surprise\(model\)"):
        Simulation(STREAM, surprise.SVD())
    with pytest.raises(InputError, match="needs a recommender"):
        from_river(reco.BiasedMF)
    with pytest.raises(InputError, match="must define learn and predict"):
        Simulation(STREAM, Model)
    monkeypatch.setitem(sys.modules, "surprise", None)
    with pytest.raises(InputError, match="pip install scikit-surprise"):
        Simulation(STREAM, "surprise:SVD")
