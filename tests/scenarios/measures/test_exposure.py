import numpy as np
import pytest

import trustsim
from engines.models.refitted import Refitted
from engines.store.scale import Scale
from scenarios.attacks.refitting import Refitting
from tests.small import SMALL, SMALL_ATTACK


@pytest.mark.parametrize("policy", ["trust", "pearson", "robust"])
def test_an_attack_of_size_0_shifts_exactly_nothing(policy):
    exposure = trustsim.run(policy=policy, size=0, **SMALL_ATTACK).tables["exposure"]
    assert (exposure[["shift", "fake_weight", "fake_edges"]] == 0).all(axis=None)
    assert (exposure["list_overlap"] == 1).all()
    assert exposure["hit_ratio"].equals(exposure["clean_hit_ratio"])


@pytest.mark.parametrize("fallback", ["bias", "own-mean"])
def test_the_measures_equal_asking_each_user(fallback):
    settings = {"rank": "prediction", "size": 0.5, "top_n": 3, "fallback": fallback}
    result = trustsim.run(policy="trust,bias", **settings, **SMALL_ATTACK | {"checkpoints": 1})
    sims = result.simulations
    assert result.tables["exposure"]["clean_target_coverage"].min() < 1

    def told(variant, user, item):
        own = sims["trust", variant].principal(user)
        if fallback == "own-mean":
            return own.predict(item) or np.mean(list(own.ratings.values()))
        return own.predict(item) or sims["bias", variant].principal(user).predict(item)

    attacked, clean = (result.simulations["trust", twin] for twin in ("attacked", "clean"))
    events, fakes = result.stream.to_frame(), attacked.predictions().query("user == 'fake-1'")
    targets, start = fakes["item"][-2:], len(events) // 2
    for row in result.tables["exposure"].query("policy == 'trust'").itertuples():
        veterans = set(events["user"][:start])
        users = (
            veterans if row.cohort == "veterans" else set(events["user"][: row.position]) - veterans
        )
        for sim in sims.values():
            sim.seek(sim.position_at(row.position))
        shifts, hits, weights, edges, kept = [], [], [], [], []
        for user in users:
            before, after = clean.principal(user), attacked.principal(user)
            was, scores = (dict(own.recommend(3)) for own in (before, after))
            kept += [len(was.keys() & scores) / len(was)] if was else []
            edges += [other.startswith("fake") for other in after.trusted(5)]
            for target in set(targets) - set(before.ratings):
                shifts.append(told("attacked", user, target) - told("clean", user, target))
                hits.append(target in scores)
                if parts := after.explain(target).parts:
                    faked = sum(part.weight for part in parts if part.user.startswith("fake"))
                    weights.append(faked / sum(part.weight for part in parts))
        assert row.users == len(users)
        assert row.cohort == "veterans" or 0 < row.hit_ratio < 1
        measured = (row.shift, row.hit_ratio, row.fake_weight, row.fake_edges, row.list_overlap)
        assert measured == pytest.approx(
            [np.mean(v) for v in (shifts, hits, weights, edges, kept)], abs=1e-6
        )


def test_fake_users_never_count_towards_accuracy():
    timeline = trustsim.run(policy="trust", **SMALL_ATTACK).timeline
    assert timeline.groupby("variant")["events"].sum().to_dict() == {
        "attacked": 3000,
        "clean": 3000,
    }


def test_sampling_is_declared():
    result = trustsim.run(policy="trust", sample=5, hit_sample=3, **SMALL_ATTACK)
    assert result.tables["exposure"]["users_asked"].max() == 5
    assert sum("sampled" in note for note in result.notes) == 2


def test_several_attacks_are_measured_apart():
    attacks = [{"intent": "push"}, {"intent": "nuke", "at": 0.6}]
    result = trustsim.run(policy="trust", attacks=attacks, evidence="all", size=0.3, **SMALL_ATTACK)
    shift = result.summary.set_index("attack")["veterans_shift"]
    assert shift["fake"] > 0 > shift["fake2"]


def test_an_attack_is_credited_only_with_its_own_fakes():
    attacks = [{"name": "large", "size": 0.5}, {"name": "none", "profiles": 0}]
    result = trustsim.run(policy="trust", attacks=attacks, targets="70", checkpoints=2, **SMALL)
    large, none = (own for _, own in result.tables["exposure"].groupby("attack"))
    assert large[["shift", "fake_weight", "fake_edges"]].max().min() > 0.1
    assert (none[["shift", "fake_weight", "fake_edges"]] == 0).all(axis=None)
    assert (none["list_overlap"] == 1).all()
    assert none["joint_shift"].tolist() == large["shift"].tolist()


class ItemMeans(trustsim.Model):
    learnt = 0  # By all copies together.

    def setup(self):
        self.sums = np.zeros((999, 2))

    def learn(self, users, items, ratings, timestamps):
        ItemMeans.learnt += len(items)
        self.sums[items[0]] += ratings[0], 1

    def predict(self, users, items):
        return (self.sums[items, 0] + 3) / (self.sums[items, 1] + 1)


def test_a_model_is_walked_once_a_twin_and_has_no_infiltration():
    ItemMeans.learnt = 0
    result = trustsim.run(policies=[ItemMeans], **SMALL_ATTACK)
    assert ItemMeans.learnt == sum(sim.position for sim in result.simulations.values())
    assert result.summary["worst_shift"][0] > 0
    assert not {"fake_weight", "fake_edges"} & set(result.tables["exposure"])
    assert any("ItemMeans has no web of trust" in note for note in result.notes)


class Age(Refitted):
    """Predicts from how many ratings it was fitted to, leaving out any five stars."""

    def fit(self, users, items, ratings):
        age = (ratings < 5).sum()
        return lambda users, items: np.full(len(users), 1 + age / 1000)


@pytest.mark.parametrize("scenario", ["attack", "tournament"])
def test_a_refit_after_the_injection_is_no_shift(scenario):
    stream = trustsim.Stream.of(
        np.arange(600) % 20, np.arange(600) // 20, np.arange(600) % 4 + 1, scale=Scale(1, 5, 1)
    )
    settings = {"profile": "bare", "targets": "29", "profiles": 3, "schedule": "drip", "every": 250}
    result = trustsim.run(scenario, data=stream, policies=[Age], **settings)
    assert result.tables["exposure"]["shift"].abs().max() == 0


def test_refits_beside_an_attack_do_not_move_the_periodic_ones():
    stream = trustsim.Stream.of(np.arange(600) % 20, np.arange(600) // 20, np.arange(600) % 4 + 1)
    plain, twin = (
        trustsim.Simulation(stream, "item-knn", interventions=Refitting(times)).run()
        for times in ((), (301, 302))
    )
    assert twin.community.ledgers[0].positions == sorted(
        [*plain.community.ledgers[0].positions, 301, 302]
    )


def test_a_mixed_community_is_split_by_policy():
    mixed = trustsim.Mixed("trust", shares={"bias": 0.5})
    exposure = trustsim.run(policies=[mixed], size=0.3, **SMALL_ATTACK).tables["exposure"]
    whole, trust, bias = (own.reset_index() for _, own in exposure.groupby("policy", sort=False))
    assert (trust["policy"][0], bias["policy"][0]) == (
        f"trust in {mixed.name}",
        f"bias in {mixed.name}",
    )
    assert whole["users"].equals(trust["users"] + bias["users"])
    assert ((whole["shift"] - trust["shift"]) * (whole["shift"] - bias["shift"]) < 0).all()
    assert bias["fake_edges"].isna().all()
    assert whole["fake_edges"].equals(trust["fake_edges"])


def test_a_segment_attack_is_measured_on_the_segments_users():
    result = trustsim.run(policy="trust", profile="segment", segment="1,2,3", **SMALL_ATTACK)
    likes = result.stream.to_frame().query("item in ['1', '2', '3'] and rating >= 4")
    members = (likes.groupby("user").size() >= 2).sum()
    assert 0 < result.tables["exposure"].query("position == 3000")["users"].sum() == members < 80


@pytest.mark.usefixtures("data")
def test_veterans_are_immune_at_injection_and_newcomers_are_not():
    cheap = {"hit_sample": 0, "trust_edges": False, "checkpoints": 1, "fallback": "own-mean"}
    grid = {"filler": [0.05, 0.25, 1.0]}
    result = trustsim.sweep(
        "attack", grid, seeds=10, data="ml-100k", policy="trust", profiles=47, **cheap
    )
    assert (result.tables["sweep"]["veterans_shift_at_injection"] == 0).all()
    low, middle, high = result.summary["newcomers_shift"]
    assert 0 < low < middle < high
    assert high > 1.3
