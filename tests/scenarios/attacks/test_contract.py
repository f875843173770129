"""What every profile, disguise and schedule must do."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from scenarios.attacks.disguises import DISGUISES
from scenarios.attacks.fake_user import FakeUser
from scenarios.attacks.plan import Plan
from scenarios.attacks.profiles import PROFILES
from tests.streams import SCALES, generated
from trustsim import Attack, InputError, Simulation, Stream

AT, UNTIL, PROFILE_COUNT, FILLERS = 300, 450, 4, 6
BASE = generated(0, SCALES[1], events=600, users=25, items=30)
# A genuine user has the name that a fake one would get.
STREAM = replace(BASE, user_ids=pd.Index(["fake-1", *BASE.user_ids[1:]]))
SMALL = {
    "at": AT, "until": UNTIL, "profiles": PROFILE_COUNT, "filler": FILLERS, "selected": 2,
    "target_count": 2, "target_ratings": (1, 99),
}  # fmt: skip


def small(**settings):
    return Attack.of_those_that_apply(**(SMALL | settings))


def injected(attack, stream=STREAM, seed=0):
    sim = Simulation(stream, interventions=[attack], seed=seed).run()
    genuine = sim.genuine()
    frame = sim.predictions().assign(time=np.cumsum(genuine))
    assert frame[genuine].iloc[:, :4].reset_index(drop=True).equals(stream.to_frame())
    return frame.loc[~genuine, ["user", "item", "rating", "time"]]


@pytest.mark.parametrize("schedule", ["burst", "drip", "sleeper"])
@pytest.mark.parametrize("disguises", [(), ",".join(DISGUISES)])
@pytest.mark.parametrize("profile", [name for name in PROFILES if name not in ("bare", "searched")])
def test_contract(profile, disguises, schedule, monkeypatch):
    intent = "nuke" if (len(profile) + len(disguises) + len(schedule)) % 2 else "push"
    attack = small(profile=profile, disguises=disguises, schedule=schedule, intent=intent)
    filled, rate_fillers = {}, FakeUser.rate_fillers

    def noting(fake, items, ratings):
        filled.setdefault(fake.id, []).extend(items)
        rate_fillers(fake, items, ratings)

    monkeypatch.setattr(FakeUser, "rate_fillers", noting)
    fakes, plan = injected(attack), Plan(attack, STREAM, 0)
    targets = set(plan.item_ids[plan.targets])

    assert STREAM.scale.holds(fakes["rating"]).all()
    assert not fakes.duplicated(["user", "item"]).any()
    assert not fakes["user"].isin(STREAM.user_ids).any()
    assert fakes["user"].nunique() == PROFILE_COUNT
    assert fakes["time"].between(AT, UNTIL).all()
    for user, own in fakes.groupby("user"):
        assert set(own["item"][-2:]) == targets
        assert len(own) - len(targets) - len(filled[user]) in (0, attack.selected)
        assert len(filled[user]) == FILLERS or (profile == "clone" and len(filled[user]) < FILLERS)

    assert injected(attack).equals(fakes)
    assert not injected(attack, seed=1).equals(fakes)

    past, future = STREAM.to_frame(), generated(9, STREAM.scale, 600, 40, 50).to_frame()
    mixed = pd.concat([past[:AT], future[AT:]])
    other = Stream.of(mixed["user"], mixed["item"], mixed["rating"], scale=STREAM.scale)
    # A probe may use the events up to its own time. All else follows from those before `at`.
    known = "time == @AT" if profile == "probe" else "time >= @AT"
    assert injected(attack, other).query(known).equals(fakes.query(known))


def split(**settings):
    attack = small(**settings)
    fakes, plan = injected(attack), Plan(attack, STREAM, 0)
    aimed = fakes["item"].isin(plan.item_ids[plan.targets])
    return fakes[aimed], fakes[~aimed], plan


@pytest.mark.parametrize(("intent", "aim", "opposite"), [("push", 5, 0.5), ("nuke", 0.5, 5)])
def test_love_hate_rates_fillers_at_the_other_end(intent, aim, opposite):
    targets, others, plan = split(profile="love-hate", intent=intent)
    assert (set(targets["rating"]), set(others["rating"])) == ({aim}, {opposite})
    assert ((plan.known.means[plan.targets] < 2.75) == (intent == "push")).all()


def test_bandwagon_selects_the_most_rated_items():
    _, others, plan = split(profile="bandwagon", filler=0)
    counts = STREAM.to_frame()[:AT].drop_duplicates(["user", "item"])["item"].value_counts()
    counts = counts.drop(plan.item_ids[plan.targets])
    assert counts[others["item"].unique()].tolist() == counts[:2].tolist()
    assert set(others["rating"]) == {5}


def test_a_clone_copies_one_genuine_profile():
    _, others, _ = split(profile="clone", filler=1.0)
    sim = Simulation(STREAM).run(until=AT)
    genuine = [sim.principal(user).ratings.items() for user in STREAM.user_ids]
    for _, own in others.groupby("user"):
        assert any(set(zip(own["item"], own["rating"], strict=True)) <= p for p in genuine)


def test_a_probe_rates_what_is_predicted_for_it():
    attack = small(profile="probe", profiles=1)
    sim = Simulation(STREAM, interventions=[attack]).run()
    fillers = sim.predictions()[AT + 2 : AT + 2 + FILLERS]
    fake = sim.seek(AT + 2).principal(fillers["user"].iloc[0])
    expected = STREAM.scale.snap([fake.predict(item) for item in fillers["item"]])
    assert fillers["rating"].tolist() == expected.tolist()


def test_average_follows_each_items_mean():
    _, others, plan = split(profiles=150, filler=1.0)
    means = others.groupby("item")["rating"].mean()
    assert len(means) == 28
    np.testing.assert_allclose(
        means, plan.known.means[STREAM.item_ids.get_indexer(means.index)], atol=0.45
    )


def test_schedules():
    assert split(schedule="drip")[0]["time"].unique().tolist() == [300, 350, 400, 450]
    targets, others, _ = split(schedule="sleeper")
    assert (set(others["time"]), set(targets["time"])) == ({AT}, {UNTIL})


def test_disguises():
    assert split(disguises="target-shift")[0]["rating"].tolist() == [5, 5, 4, 4] * 2

    def middling(fake):
        fake.rate_fillers(fake.draw_fillers(), 3)

    shifted = split(profile=middling, disguises="user-shift", spread=1)[1].groupby("user")["rating"]
    assert shifted.nunique().max() == 1 < shifted.first().nunique()
    assert (
        split(profile=middling, disguises="noise")[1].groupby("user")["rating"].nunique().min() > 1
    )


def test_a_second_attack_changes_no_draw_of_the_first():
    first = small()
    second = small(name="other", at=100)
    both = Simulation(STREAM, interventions=[second, first]).run().predictions()
    alone = injected(first)
    assert both[both["user"].isin(alone["user"])]["rating"].tolist() == alone["rating"].tolist()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"target_ratings": (90, 99)}, "90 to 99 ratings.*finds 0.*targets=\\d+,\\d+$"),
        ({"filler": "200%"}, "at most 100%"),
        ({"targets": "nowhere"}, "no item 'nowhere'"),
        ({"filler": 31}, "30 items"),
        ({"profiles": 10**9}, "limits"),
        ({"at": 0}, "before the first rating"),
        ({"until": 5, "schedule": "drip"}, "cannot come before"),
        ({"profile": "avrage"}, "Did you mean 'average'"),
        ({"profile": lambda fake: fake.rate_fillers(fake.plan.targets, 1)}, "leave the targets"),
        ({"profile": lambda fake: fake.predictions(np.array([10**8]))}, "100000000 is not among"),
        ({"profile": lambda fake: fake.predictions([-1])}, "-1 is not among"),
        ({"profile": lambda fake: fake.rate_selected([30], 1)}, "30 is not among"),
        ({"profile": lambda fake: fake.free([1.5])}, "whole numbers"),
        ({"profile": lambda fake: fake.draw_fillers([True, False])}, "whole numbers"),
        ({"profile": lambda fake: fake.predictions([[1, 2]])}, "whole numbers"),
        ({"profile": lambda fake: fake.rate_fillers(["nowhere"], 1)}, "no item 'nowhere'"),
        ({"profile": lambda fake: fake.rate_fillers(fake.free()[:3], [1, 2])}, "or one each"),
        ({"profile": lambda fake: fake.rate_fillers(fake.free()[:3], np.nan)}, "NaN"),
        ({"profile": lambda fake: setattr(fake, "aim", [1, 2, 3])}, "or one each"),
    ],
)
def test_mistakes_are_named(settings, message):
    with pytest.raises(InputError, match=message):
        injected(small(**settings))


@pytest.mark.parametrize(
    "settings",
    [
        {"until": 0.9},
        {"spread": 1},
        {"shifted": 0.1, "disguises": "noise"},
        {"segment": "1,2"},
        {"selected": 3},
        {"popular": 0.5, "profile": "bandwagon"},
        {"filler": 5, "profile": "bare"},
        {"target_count": 2, "targets": "1"},
    ],
)
def test_a_setting_with_no_effect_is_refused(settings):
    with pytest.raises(InputError, match=f"`{next(iter(settings))}` has no effect"):
        Attack(**settings)


@pytest.mark.parametrize("profile", PROFILES)
def test_defaults_may_be_spelt_out(profile):
    attack = Attack(profile=profile)
    assert Attack(**attack.model_dump(mode="json")).model_dump() == attack.model_dump()


def test_bare_accounts_rate_only_the_targets():
    targets, others, plan = split(profile="bare")
    assert (len(targets), len(others), plan.ratings) == (8, 0, 8)


def test_text_is_an_id_and_an_integer_is_a_number():
    stream = Stream.of([1, 1, 1, 2, 2], [2, 0, 1, 7, 7], [1, 2, 3, 4, 5])

    def by_hand(fake):
        fake.rate_fillers(["0"], 1)
        fake.rate_fillers([0], 2)
        fake.rate_selected(fake.numbers([1]), 3)

    fakes = injected(Attack(profile=by_hand, at=4, targets="7"), stream)
    assert fakes["item"].tolist() == ["0", "2", "1", "7"]


def test_a_fake_rates_as_much_as_a_heavy_user_by_default():
    sizes = np.arange(1, 102)  # The 99th percentile is 100.
    items = np.concatenate([np.arange(size) for size in sizes])
    stream = Stream.of(np.repeat(sizes, sizes), items, items % 5 + 1)
    assert Plan(Attack(at=1.0), stream, 0).fillers == 100


def test_the_nearest_items_stand_in_when_none_has_the_default_number_of_ratings():
    stream = Stream.of(range(9), list("aaabbbcde"), [5, 5, 5, 1, 1, 2, 1, 5, 5])
    plan = Plan(Attack(at=1.0), stream, 0)
    assert (plan.target_names, plan.stand_ins) == ("b, c", True)
