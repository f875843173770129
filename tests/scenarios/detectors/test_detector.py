"""Detectors as processes: what they flag, what they may know, and what a response does."""

from dataclasses import replace

import numpy as np
import pytest

import trustsim
from scenarios.detectors.detection import detection
from scenarios.framework.session import Session
from tests.streams import generated
from trustsim import POLICIES, Attack, Detector, InputError, Simulation, Stream, flagged_users

METHODS = ["rdma", "pca", "item-window"]
SMALL = trustsim.SyntheticCommunity(users=300, items=400, ratings=15_000).stream()
QUICK = {"data": SMALL, "hit_sample": 0, "trust_edges": False, "profiles": 20, "filler": "5%"}
ATTACK = Attack(profile="random", profiles=20, filler=0.1)


@pytest.fixture(scope="module")
def usual():
    return trustsim.SyntheticCommunity().stream()


def predicted(sim):
    return sim.answers()["prediction"]


def jumpy(method, response="quarantine"):
    """A detector that flags many users even in a tiny stream."""
    return Detector(method=method, response=response, suspects=0.3, least_ratings=1, period=0.2)


@pytest.mark.parametrize("method", METHODS)
def test_fakes_are_flagged_far_more_often_than_others(usual, method):
    attack = Attack(profile="random", profiles=20, filler=0.05, target_count=2)
    sim = Simulation(usual, interventions=[attack, Detector(method=method, period=0.12)]).run(0.52)
    fake = flagged_users(sim)["fake"]
    assert fake.sum() >= 10
    assert (~fake).sum() < 0.05 * sim.community.log.population


@pytest.mark.parametrize("method", METHODS)
def test_labels_are_never_seen(method):
    labelled = Simulation(SMALL, interventions=[ATTACK, jumpy(method)]).run()

    def unlabelling(sim):
        yield sim.at(0.5, trustsim.Phase.JOBS)
        sim.community.labels.attacks.clear()

    blind = Simulation(SMALL, interventions=[ATTACK, unlabelling, jumpy(method)]).run()
    assert not flagged_users(blind)["fake"].any()
    assert blind.community.labels.alarms == labelled.community.labels.alarms


def test_an_alert_changes_no_prediction():
    stream = generated(1, events=300, users=25)
    alerted = Simulation(stream, interventions=[jumpy("rdma", "alert"), jumpy("pca", "alert")])
    assert len(flagged_users(alerted.run()))
    np.testing.assert_array_equal(predicted(alerted), predicted(Simulation(stream).run()))
    assert flagged_users(alerted.seek(100)).empty


@pytest.mark.parametrize("policy", POLICIES)
def test_quarantine_is_causal_and_the_same_however_the_run_goes(policy):
    stream, watchers = generated(1, events=200, users=25, items=6), list(map(jumpy, METHODS))
    whole = predicted(Simulation(stream, policy, interventions=watchers).run())
    assert not np.array_equal(whole, predicted(Simulation(stream, policy).run()), equal_nan=True)

    stepped = Simulation(stream, policy, interventions=watchers).seek(115)
    predicted(stepped)
    while not stepped.finished:
        stepped.step()
    np.testing.assert_array_equal(predicted(stepped), whole)
    again = [stepped.seek(position).step().explanation.prediction for position in (160, 120, 119)]
    np.testing.assert_array_equal(np.array(again, float), whole[[160, 120, 119]])

    changed = replace(stream, rating=np.append(stream.rating[:160], 6 - stream.rating[160:]))
    other = predicted(Simulation(changed, policy, interventions=watchers).run())
    np.testing.assert_array_equal(other[:161], whole[:161])


def test_detection_by_hand():
    def accusing(sim):
        for time, users in ((8000, ["fake-1", "1"]), (9000, ["fake-1", "fake-2", "fake-3"])):
            yield sim.at(time)
            sim.community.labels.flag(sim.community.users.numbers(users), "mine")

    table = detection(Simulation(SMALL, interventions=[ATTACK, accusing]).run(), ["mine", "idle"])
    assert table.iloc[0].tolist() == ["mine", 4, 3 / 4, 3 / 20, 1500]
    assert table.iloc[1, 1:].tolist() == pytest.approx([0, np.nan, 0, np.nan], nan_ok=True)


def test_the_scenario_reports_detection_and_quarantine_undoes_the_shift():
    settings = QUICK | {"policy": "calibrated", "detectors": "pca,item-window", "period": 0.2}
    alert, quarantine = (
        trustsim.run("attack", response=response, **settings)
        for response in ("alert", "quarantine")
    )
    [before], [after] = (result.summary["newcomers_shift"] for result in (alert, quarantine))
    assert abs(after) < before / 2

    clean = Simulation(SMALL, interventions=[Detector(method="pca", period=0.2)]).run()
    assert alert.summary["pca_false_alarms"][0] == len(flagged_users(clean)) / 300
    assert alert.tables["detection"]["flagged"].sum() == len(alert.tables["flagged"])
    stepped = Session(trustsim.load_scenario("attack", **settings)).sim.run()
    assert flagged_users(stepped).equals(alert.tables["flagged"].drop(columns="policy"))


def test_a_sweep_averages_detection():
    settings = QUICK | {"detectors": "item-window", "period": 0.2}
    grid = {"profile": ["random", "average"]}
    swept = trustsim.sweep("attack", grid, seeds=2, policy="bias", **settings)
    means, cells = swept.tables["intervals"], swept.tables["sweep"]
    assert (
        0 < means["item_window_recall"][0] == pytest.approx(cells["item_window_recall"][:2].mean())
    )
    assert means["item_window_false_alarms"].nunique() == 1


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"detectors": "rmda"}, "rdma"),
        ({"response": "ban"}, "quarantine"),
        ({"at": 0.4}, "earlier `trained`"),
        ({"trained": 0}, "later `trained`"),
        ({"period": 2}, "lengthen it"),
    ],
)
def test_mistakes_are_named(settings, message):
    with pytest.raises(InputError, match=message):
        trustsim.run("attack", **(QUICK | {"detectors": "rdma"} | settings))


def test_small_profiles_are_judged_by_default_and_do_not_raise_the_bar_for_large_ones():
    rng = np.random.default_rng(0)
    once = [(f"once{n}", "hit", 5) for n in range(200)]  # All alike, so all have the top score.
    often = [
        (f"often{n}", f"i{item}", rng.integers(1, 6))
        for n in range(120)
        for item in rng.choice(100, 12, replace=False)
    ]
    fakes = [(f"fake{n}", f"i{item}", 5) for n in range(6) for item in range(12)]
    stream = Stream.of(*zip(*once, *often, *fakes, strict=True))
    detector = Detector(method="lockstep", trained=len(once + often), period=len(fakes))
    sim = Simulation(stream, "bias", interventions=[detector]).run()
    assert detector.scores(sim)["once0"] == 1
    flagged = set(flagged_users(sim)["user"])
    assert {user for user, *_ in fakes} <= flagged
    assert not flagged & {user for user, *_ in once}
