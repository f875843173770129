import numpy as np
import pandas as pd
import pytest

import trustsim
from scenarios.measures.growth import item_means, profile_sizes, ratings_needed
from scenarios.scripts.feedback import gini
from tests.small import SMALL
from tests.streams import stream_of
from trustsim.views.web.history import overview_of


def test_the_timeline_is_each_windows_accuracy():
    result = trustsim.run("replay", windows=3, **SMALL)
    frame = result.predictions()[1000:2000]
    errors = frame["prediction"] - frame["rating"]
    bias = trustsim.Simulation(result.stream, "bias").run().predictions()["prediction"]
    filled = frame["prediction"].fillna(bias) - frame["rating"]
    row = result.timeline.set_index("position").loc[2000]
    assert (row["coverage"], row["mae"], row["rmse"], row["mae_all"]) == pytest.approx(
        (
            errors.notna().mean(),
            errors.abs().mean(),
            np.sqrt((errors**2).mean()),
            filled.abs().mean(),
        )
    )


def test_profile_sizes_and_item_means_respect_re_ratings():
    stream = stream_of("ann a 1, bob a 3, ann a 5, ann b 2, cat a 1")
    assert profile_sizes(stream).tolist() == [0, 0, 1, 1, 0]
    np.testing.assert_array_equal(item_means(stream), [np.nan, 1, 2, np.nan, 4])


def test_ratings_needed():
    table = pd.DataFrame(
        {
            "profile_size": range(4), "events": 10, "coverage": [0, 0.8, 0.9, 1],
            "mae": [np.nan, 0.9, 0.85, 0.7], "item_mean_mae": [np.nan, 0.8, 0.8, 0.8],
        }
    )  # fmt: skip
    assert ratings_needed(table) == {"ratings_to_cover": 2, "ratings_to_beat_item_mean": 3}


@pytest.mark.parametrize(("held", "column"), [("users", "user"), ("items", "item")])
def test_the_held_back_arrive_together_in_their_own_order(held, column):
    scenario = trustsim.load_scenario("cold-start", held=held, share="25%", **SMALL)
    stream = scenario.stream()
    delayed, new, arrival = scenario.delayed(stream)
    before, after = stream.to_frame(), delayed.to_frame()
    newcomers = after[column][new].unique()
    assert len(newcomers) == round(before[column].nunique() / 4)
    assert not new[:arrival].any()
    assert set(after[column][arrival : arrival + len(newcomers)]) == set(newcomers)
    assert after["timestamp"].is_monotonic_increasing
    own_order = [
        f.iloc[:, :3].sort_values(column, kind="stable", ignore_index=True) for f in (before, after)
    ]
    assert own_order[0].equals(own_order[1])


def test_initial_trust_covers_a_newcomers_first_rating():
    policies = ["trust", {"name": "trust", "beta": 0.5}]
    growth = trustsim.run("cold-start", policies=policies, **SMALL).tables["growth"]
    first = growth.query("cohort == 'newcomers' and profile_size == 0").set_index("policy")
    assert first.loc["trust beta=0.0", "coverage"] == 0
    assert first.loc["trust beta=0.5", "coverage"] > 0.9


def test_gini():
    assert (gini(np.array([2, 2, 2, 2])), gini(np.array([0, 8, 0, 0]))) == (0, 0.75)


def test_users_pick_from_their_lists_and_an_attack_steers_them():
    settings = {"target_ratings": (1, 12), "size": 0.4, "top_n": 3, "follow": 1, "rounds": 3}
    result = trustsim.run(
        "feedback",
        policy="trust",
        evidence="all",
        rank="prediction",
        filler="100%",
        **settings,
        **SMALL,
    )
    summary = result.summary.set_index("variant")
    assert summary.loc["attacked", "target_share"] > summary.loc["clean", "target_share"] + 0.1
    assert summary.loc["attacked", "satisfaction"] < summary.loc["clean", "satisfaction"]

    sim = result.simulations["trust", "clean"]
    picks = sim.predictions()[~sim.genuine()]
    first_round = picks[: result.tables["rounds"].query("variant == 'clean'")["picks"].iloc[0]]
    sim.seek(int(picks.index[0]))
    for pick in first_round.itertuples():
        assert pick.item in dict(sim.principal(pick.user).recommend(3))


def test_a_large_community_has_fewer_followers_unless_they_are_asked_for(monkeypatch):
    monkeypatch.setattr("scenarios.scripts.feedback.MOST_FOLLOWERS", 4)
    settings = {"policy": "bias", "attacks": [], "rounds": 5} | SMALL
    few, all_ = (trustsim.run("feedback", follow=follow, **settings) for follow in (None, 0.25))
    assert few.tables["rounds"]["picks"].sum() < 30 < all_.tables["rounds"]["picks"].sum()
    assert "5.00% of the users pick in a round" in few.notes[0]
    assert not all_.notes


def test_feedback_needs_the_synthetic_community():
    with pytest.raises(trustsim.InputError, match="true tastes"):
        trustsim.run("feedback", data=stream_of("ann a 1, bob a 2"))


def test_feedback_refuses_an_item_that_has_no_true_quality():
    arrival = {"at": 10, "user": "ann", "ratings": {"new": 5}}
    with pytest.raises(trustsim.InputError, match="new item 'new'"):
        trustsim.run("feedback", arrivals=[arrival], **SMALL)


def test_a_fake_never_takes_the_id_of_an_appended_user():
    arrival = {"at": 10, "user": "fake-1", "ratings": {"1": 5}}
    with pytest.raises(trustsim.InputError, match="a user 'fake-1' already"):
        trustsim.run("attack", arrivals=[arrival], targets="1", **SMALL)


def test_initial_trust_keeps_the_predictions_of_each_policy_of_one_name():
    policies = [{"name": "trust", "k": k} for k in (5, 50)]
    result = trustsim.run("initial-trust", policies=policies, betas=0.5, clocks="user", **SMALL)
    assert [label for label, _ in result.simulations] == ["trust k=5", "trust k=50"]


def test_the_web_of_a_cold_start_shows_the_held_users_as_newcomers():
    result = trustsim.run("cold-start", policy="trust", **SMALL)
    overview = overview_of(result)
    newcomers = overview.colouring.groups(overview.web.edges) == 1
    assert newcomers.sum() == round(0.2 * result.data["users"])
    assert overview.web.joined[newcomers].min() == result.marks[0][0]
