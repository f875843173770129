"""Profiles from a file."""

import pickle

import pytest

import trustsim
from scenarios.attacks.plan import Plan
from trustsim import Attack, InputError, Simulation, Stream

STREAM = Stream.of(list("uuvvwwxx"), list("abbcacdb"), [1, 2, 3, 4, 5, 1, 2, 3])
ROWS = ["p,a,5", "q,b,2", "p,d,1", "q,a,5", "p,b,5"]


def written(folder, rows=ROWS):
    (path := folder / "made.csv").write_text("\n".join(["user,item,rating", *rows]))
    return path


def injected(attack):
    sim = Simulation(STREAM, interventions=[attack]).run()
    fakes = sim.predictions().assign(time=sim.genuine().cumsum())[~sim.genuine()]
    return [f"{row.user},{row.item},{row.rating:g}@{row.time}" for row in fakes.itertuples()]


def test_the_targets_are_what_every_profile_rates_at_the_aim(tmp_path):
    attack = Attack(file=written(tmp_path), schedule="sleeper")
    assert injected(attack) == ["p,d,1@4", "p,b,5@4", "q,b,2@4", "p,a,5@6", "q,a,5@6"]
    plan = Plan(attack, STREAM, 0)
    assert (plan.target_names, plan.ratings, plan.fillers) == ("a", 5, 2)


@pytest.mark.parametrize(("agreed", "targets"), [(["hit", "7"], "7"), (["hit"], "hit")])
def test_a_hit_is_taken_for_a_target_only_if_nothing_else_could_be(tmp_path, agreed, targets):
    stream = Stream.of(range(40), ["hit"] * 20 + [*map(str, range(20))], [1, 5] * 20)
    rows = [f"{user},{item},5" for user in "pq" for item in agreed]
    assert Plan(Attack(file=written(tmp_path, rows), at=1.0), stream, 0).target_names == targets


def test_named_targets_keep_the_files_ratings(tmp_path):
    attack = Attack(file=written(tmp_path), targets="b,d", schedule="drip")
    assert injected(attack) == ["p,a,5@4", "p,d,1@4", "p,b,5@4", "q,a,5@6", "q,b,2@6"]


def test_the_first_profiles_can_be_taken_and_travel_without_the_file(tmp_path):
    sent = pickle.dumps(Attack(file=(path := written(tmp_path)), profiles=1))
    path.unlink()
    assert injected(pickle.loads(sent)) == ["p,d,1@4", "p,b,5@4", "p,a,5@4"]


def test_the_scenario_takes_a_file(tmp_path):
    result = trustsim.run("attack", data=STREAM, policy="bias", file=written(tmp_path))
    assert "(made.csv) adds up to 5 fake ratings to the 8 genuine ones" in result.notes[0]
    assert "gives 5 to the items a, so these count as its targets" in result.notes[1]
    assert result.summary["veterans_shift_at_injection"][0] > 0


@pytest.mark.parametrize(
    ("rows", "settings", "message"),
    [
        (["u,a,5"], {}, "genuine users' ids, such as 'u'"),
        (["p,a,5", "p,z,1"], {}, "does not have, such as 'z'"),
        (["p,a,5", "p,b,2.5"], {}, "rating 2.5"),
        (["p,a,5", "q,b,5"], {}, "name the `targets`"),
        (ROWS, {"profiles": 3}, "only 2 profiles"),
        (ROWS, {"filler": 3}, "`filler` has no effect"),
        (ROWS, {"profile": "random"}, "`profile` has no effect"),
    ],
)
def test_mistakes_are_named(tmp_path, rows, settings, message):
    with pytest.raises(InputError, match=message):
        injected(Attack(file=written(tmp_path, rows), **settings))


def test_two_files_cannot_share_a_user(tmp_path):
    attacks = [Attack(file=written(tmp_path), name=name) for name in "12"]
    with pytest.raises(InputError, match="user 'p' already"):
        Simulation(STREAM, interventions=attacks).run()
