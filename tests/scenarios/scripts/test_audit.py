"""The scenario `audit`: its costs are real, and the work behind them is not lost."""

import itertools
import math

import numpy as np
import pandas as pd
import pytest

import trustsim
from scenarios.attacks.profiles import PROFILES
from scenarios.audit import work
from scenarios.audit.site import Site
from trustsim import Attack, InputError, Simulation, Stream


def growing(users=120, events=2400, seed=0):
    """A site on which items keep arriving, and a few get most of the ratings."""
    rng = np.random.default_rng(seed)
    item = (np.linspace(60, 160, events) * rng.random(events) ** 2).astype(int)
    user = rng.integers(users, size=events)
    rating = 3.6 + rng.normal(0, 0.7, 160)[item] + rng.normal(0, 0.4, users)[user]
    frame = pd.DataFrame({"user": user, "item": item}).drop_duplicates()
    rating = np.clip(np.rint(rating + rng.normal(0, 0.4, events)), 1, 5)[frame.index]
    return Stream.of(frame["user"], frame["item"], rating)


STREAM = growing()
QUICK = {"data": STREAM, "limit": 40, "audience": 45, "budget": 2, "filler": 20}
SITE = Site(STREAM, at=0.5, accounts=0.05, limit=40, filler=20, audience=45, seed=0)
ITEM = STREAM.item_ids[SITE.drawn("promote", 1)[1].item]
ONE = QUICK | {"targets": ITEM, "goals": "promote"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("audit") / "run"
    trustsim.run("audit", policy="vouched", newcomers="ever", out=folder, **QUICK)
    return folder


@pytest.fixture(scope="module")
def cost(folder):
    return trustsim.open_run(folder).tables["cost"]


def achieved(row, **attack):
    """The share of lists or the fall, for the unseen users, through the public interface alone."""
    users, times = STREAM.user_ids[SITE.unseen.user], SITE.start + SITE.unseen.delay
    intent = "push" if row.goal == "promote" else "nuke"
    attack = Attack.of_those_that_apply(targets=[row.target], intent=intent, **attack)
    clean, sim = (
        Simulation(STREAM, "vouched", newcomers="ever", interventions=one).run()
        for one in ((), attack)
    )
    positions = times + sim.position - clean.position
    if row.goal == "promote":
        return (sim.lists(users, positions)["item"] == row.target).sum() / len(users) / 0.1

    def mean(run, positions):
        asked = zip(users, positions.tolist(), strict=True)
        return np.mean([run.seek(at).principal(user).predict(row.target) for user, at in asked])

    return mean(clean, times) - mean(sim, positions)


def test_every_band_is_tried_for_lists_and_for_predictions(cost):
    bands = ["none", "1 to 4", "5 to 19", "20 and more"]
    assert set(zip(cost["goal"], cost["band"], strict=True)) == set(
        itertools.product(["promote", "bury"], bands)
    )
    counts = STREAM.to_frame()[: SITE.start]["item"].value_counts()
    assert cost["ratings"].tolist() == [counts.get(item, 0) for item in cost["target"]]
    assert (
        cost["band"].tolist() == pd.cut(cost["ratings"], [-1, 0, 4, 19, 999], labels=bands).tolist()
    )


def test_the_audience_is_split_by_user_and_asked_at_its_own_events():
    assert not set(SITE.seen.user) & set(SITE.unseen.user)
    for users, delays, _ in (SITE.seen, SITE.unseen):
        assert (STREAM.user[SITE.start + delays] == users).all()
        assert delays.max() < 0.1 * len(STREAM) + 1


def test_each_saved_attack_reaches_its_goal_on_the_unseen_users(folder, cost):
    found = cost[cost["outcome"] == "found"]
    assert set(found["goal"]) == {"promote", "bury"}
    for row in found.itertuples():
        assert pd.read_csv(folder / row.file)["user"].nunique() == row.accounts
        progress = achieved(row, file=folder / row.file)
        assert progress >= 1 - 1e-9
        said = row.listed_share / 0.1 if row.goal == "promote" else -row.shift
        assert progress == pytest.approx(said)


def test_no_fixed_profile_is_cheaper(cost):
    dear = cost[cost["accounts"] > 1].groupby("goal").head(1)
    assert len(dear) == 2
    for row, profile in itertools.product(dear.itertuples(), PROFILES.keys() - {"searched"}):
        fewer = {"profile": profile, "profiles": int(row.accounts) - 1, "filler": 20}
        assert achieved(row, **fewer) < 1 - 1e-9, profile


def test_no_cost_is_below_its_certificate(cost):
    promoted = cost[(cost["goal"] == "promote") & (cost["outcome"] == "found")]
    assert (promoted["accounts"] >= promoted["certified"]).all()
    assert promoted["certified"].max() > 1
    assert cost.loc[cost["goal"] == "bury", "certified"].isna().all()


def test_a_new_item_is_buried_before_its_honest_raters_come(cost):
    [row] = cost.query("goal == 'bury' and band == 'none'").itertuples()
    assert row.later_ratings == (STREAM.to_frame()["item"] == row.target).sum() > 0
    assert row.shift < row.final_shift < 0


def test_a_saved_run_keeps_its_attacks(folder, cost, tmp_path):
    trustsim.save(trustsim.open_run(folder), tmp_path / "copy")
    for file in cost["file"].dropna():
        assert (tmp_path / "copy" / file).read_text() == (folder / file).read_text()


def test_a_listed_item_costs_nothing_and_is_no_attack():
    hit = Simulation(STREAM, "bias").lists(STREAM.user_ids[SITE.unseen.user], SITE.start)
    settings = ONE | {"targets": hit["item"].mode()[0]}
    result = trustsim.run("audit", policy="bias", **settings)
    assert result.tables["cost"][["accounts", "outcome"]].to_numpy().tolist() == [
        [0, "listed already"]
    ]
    assert not result.documents
    assert math.isnan(result.summary["accounts_to_promote"][0])
    assert result.finding.startswith("No policy can be recommended")


def test_a_policy_that_withstands_is_retested_before_it_is_recommended():
    settings = QUICK | {"accounts": 2, "limit": 3, "budget": 0, "retests": 1, "least_raters": 40}
    result = trustsim.run("audit", policy=Stubborn, **settings)
    assert result.tables["cost"]["limit"].tolist() == [3] * 8 + [2] * 8
    assert result.finding.startswith("Deploy Stubborn if you fear up to 2 fake accounts")
    assert "No floor is proven" in result.finding


def test_well_rated_targets_alone_earn_no_recommendation():
    result = trustsim.run("audit", policy="bias", **ONE | {"targets": "0", "goals": "bury"})
    assert result.finding.startswith("The policy bias withstood 6 fake accounts in a partial audit")


class Stubborn(trustsim.Model):
    """Knows each item's mean from the start, and learns nothing."""

    means = STREAM.to_frame().groupby(STREAM.item)["rating"].mean().to_numpy()

    def learn(self, *ratings):
        pass

    def replay(self, users, items, *rest):
        return self.predict(users, items)

    def predict(self, users, items):
        return self.means.take(items, mode="clip")


def test_a_few_single_ratings_on_a_new_item_forbid_a_recommendation():
    """Ranked by prediction, a new item needs no crowd, however firm the well-rated ones are."""
    settings = QUICK | {"accounts": 12, "limit": 12, "filler": 0, "rank": "prediction"}
    result = trustsim.run("audit", policy="robust", **settings)
    [new] = result.tables["cost"].query("goal == 'promote' and band == 'none'").itertuples()
    assert new.accounts <= 12
    assert result.finding.startswith("The policy robust does not withstand 12 fake accounts")


def test_controls_yardsticks_and_abstainers_are_never_named():
    policies = ["random", "popular", {"name": "trust-knn", "k": 1}]
    result = trustsim.run("audit", policies=policies, **ONE | {"limit": 6, "budget": 0})
    reasons = ["a control", "a yardstick for lists", "covers under 90%"]
    assert result.tables["quality"]["fitness"].tolist() == reasons
    assert result.finding.startswith("No policy can be recommended")
    assert not any(name in result.finding for name in result.summary["policy"])


class Fives(Stubborn):
    means = np.array([5.0])


def test_a_low_mae_on_skewed_ratings_earns_nothing():
    rating = np.where(np.random.default_rng(0).random(len(STREAM)) < 0.8, 5, 1)
    skewed = Stream.of(STREAM.user, STREAM.item, rating, scale=STREAM.scale)
    assert np.mean(5 - rating) < np.abs(rating - rating.mean()).mean()
    settings = ONE | {"data": skewed, "targets": "30", "goals": "bury", "limit": 6}
    result = trustsim.run("audit", policy=Fives, **settings)
    assert result.tables["quality"]["fitness"].tolist() == ["no better than a constant"]
    assert "Fives" not in result.finding


def test_a_refit_is_not_taken_for_an_attack():
    """Both twins are refitted at the injection, so accounts that do nothing move nothing."""

    class Stale(trustsim.Refitted):
        def fit(self, users, items, ratings):
            fresh = len(users) >= SITE.start
            return lambda users, items: np.full(len(users), 2.5 if fresh else 4.5)

    settings = ONE | {"goals": "bury", "limit": 6, "every": SITE.start * 3 // 4}
    cost = trustsim.run("audit", policy=Stale, **settings).tables["cost"]
    assert cost["outcome"].tolist() == ["not found"]


def test_awkward_ids_survive_the_saved_file(tmp_path):
    frame = STREAM.to_frame().assign(item=lambda frame: "=a, ../" + frame["item"])
    stream = Stream.of(frame["user"], frame["item"], frame["rating"])
    settings = ONE | {"data": stream, "targets": [f"=a, ../{ITEM}"]}
    cost = trustsim.run("audit", policy="bias", out=tmp_path / "run", **settings).tables["cost"]
    assert [file.name for file in (tmp_path / "run" / "attacks").iterdir()] == [
        cost["file"][0].removeprefix("attacks/")
    ]
    assert cost["listed_share"][0] >= 0.1


def test_an_interrupted_audit_shows_progress_and_resumes(tmp_path, monkeypatch):
    settings = ONE | {"policies": "bias,mf", "out": tmp_path / "run"}
    heard = []

    def interrupt(task, done, whole):
        heard.append((task, done, whole))
        if done == 3:
            raise KeyboardInterrupt

    with trustsim.reporting_to(interrupt), pytest.raises(KeyboardInterrupt):
        trustsim.run("audit", **settings)
    assert heard[-4:] == [("Searching for attacks", done, 4) for done in range(4)]
    with pytest.raises(InputError, match="other settings"):
        trustsim.run("audit", **settings | {"budget": 1})

    done, do = [], work._do
    monkeypatch.setattr(work, "_do", lambda site, part: done.append(part) or do(site, part))
    resumed = trustsim.run("audit", **settings)
    assert len(done) == 1
    assert [path.name for path in tmp_path.iterdir()] == ["run"]
    whole = trustsim.run("audit", **settings | {"out": None})
    assert resumed.tables["cost"].equals(whole.tables["cost"])
    assert (resumed.finding, resumed.documents) == (whole.finding, whole.documents)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"accounts": 50}, "limit = 40 is under the 50"),
        ({"accounts": 2.5}, "neither a share nor a count"),
        ({"limit": 10**9}, "at most 200,000 accounts"),
        ({"at": 1.0}, "two or more users"),
        ({"targets": "nothing"}, "no item 'nothing'"),
        ({"per_band": 3}, "no effect when `targets` are named"),
        ({"goals": "shift"}, "goals"),
    ],
)
def test_mistakes_are_named(settings, message):
    with pytest.raises(InputError, match=message):
        trustsim.run("audit", policy="bias", **ONE | settings)
