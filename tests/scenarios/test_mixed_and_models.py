"""Mixed communities and shared models, as scenarios take and store them."""

import numpy as np
import pytest
from river import optim, reco
from surprise import SVD

import trustsim
from scenarios.framework.loading import SCENARIOS
from scenarios.framework.policies import draws, policy_from, policy_table
from tests.streams import generated
from trustsim import POLICIES, InputError, Mixed, Simulation

TINY = {"synthetic": {"users": 30, "items": 40, "ratings": 400}}
NEAR = POLICIES["trust"].using(k=2)


class ItemMean(trustsim.Model):
    total, count = trustsim.ByItem(), trustsim.ByItem()

    def learn(self, users, items, ratings, timestamps):
        self.total[items] += ratings
        self.count[items] += 1

    def predict(self, users, items):
        return (self.total[items] + 3) / (self.count[items] + 1)


@pytest.fixture(autouse=True)
def no_reports(monkeypatch):
    monkeypatch.setattr("trustsim.running._write_report", lambda *_: None)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("trust + robust@30%", Mixed("trust", shares={"robust": 0.3})),
        (
            {"default": "trust", "users": {"007": "bias"}, "shares": {"robust": 0.3}, "k": 5},
            Mixed("trust", {"007": "bias"}, {"robust": 0.3}, k=5),
        ),
        (
            {
                "default": "trust",
                "members": [{"name": "trust", "k": 2, "share": "10%", "users": 1}],
            },
            Mixed("trust", {1: NEAR}, {NEAR: 0.1}),
        ),
    ],
)
def test_a_mixture_is_read_and_stored(typed, meant):
    for policy in (policy_from(typed), policy_from(policy_table(meant))):
        assert (repr(policy), policy.name) == (repr(meant), meant.name)


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("trust+robust", "such as trust.robust@30%"),
        ("trust@70%+robust@30%", "such as trust.robust@30%"),
        ("trust+robust@30", "at most 100%"),
        ({"default": "trust", "members": ["robust"]}, "members"),
        ({"default": "trust", "members": [{"name": "robust"}]}, "`users` or a `share`"),
        ({"default": "trust", "sharez": {}}, "sharez"),
    ],
)
def test_mistaken_mixtures_are_named(typed, message):
    with pytest.raises(InputError, match=message):
        policy_from(typed)


def test_a_replay_is_split_by_member(tmp_path):
    result = trustsim.run(
        "replay", policies="trust+bias@40%,pearson", k=3, out=tmp_path / "r", **TINY
    )
    table = result.summary.set_index(["policy", "member"])
    assert list(table.index.get_level_values(1)) == ["all", "trust", "bias", "all"]
    sim = result.simulations["trust+bias@40%", ""]
    for member, settings in (("trust", {"k": 3}), ("bias", {})):
        alone = Simulation(sim.stream, member, **settings).run().predictions()
        own = alone[[sim.principal(user).policy.name == member for user in alone["user"]]]
        row = table.loc["trust+bias@40%", member]
        assert row["mae"] == pytest.approx((own["prediction"] - own["rating"]).abs().mean())
        assert result.tables["by_member"].query("member == @member")["events"].sum() == len(own)
    assert trustsim.run(tmp_path / "r").summary.equals(result.summary)


def test_runs_with_equal_figures_keep_their_own_members():
    stream, wide = generated(1), POLICIES["trust"].using(k=50)  # Nine users: k changes nothing.
    policies = {"plain": "trust"} | {user: Mixed("trust", {user: wide}) for user in "12"}

    class Alike(trustsim.Scenario):
        def script(self, lab):
            found = {name: lab.record(lab.simulate(one), name) for name, one in policies.items()}
            for name, figures in found.items():
                lab.summarise(variant=name, error=figures["mae"], **figures)
            return "Done."

    summary = trustsim.run(Alike(data=stream)).summary
    assert summary.query("member == 'all'")["mae"].nunique() == 1
    assert summary["variant"].tolist() == ["plain", *"111222"]
    assert summary["error"].equals(summary["mae"])
    events = Simulation(stream).run().predictions()
    errors = (events["prediction"] - events["rating"]).abs().groupby(events["user"]).mean()
    own = summary.query("member == 'trust k=50'")["mae"]
    assert own.tolist() == pytest.approx(errors[["1", "2"]].tolist())


def test_an_attack_is_split_by_member():
    stream = generated(3, events=500, users=30, items=60)
    target = stream.item_ids[0]
    chosen = [
        user
        for user in stream.user_ids
        if user not in stream.user_ids[stream.user[stream.item == 0]]
    ]
    mixed = Mixed("trust", users={chosen[0]: "bias"})
    summary = trustsim.run(data=stream, policy=mixed, targets=target, profiles=9).summary
    attack = trustsim.Attack(targets=target, profiles=9)
    attacked, clean = (
        Simulation(stream, "bias", interventions=some).run().principal(chosen[0]).predict(target)
        for some in ([attack], [])
    )
    shifts = summary.set_index("member")["veterans_shift"]
    assert shifts["bias"] == pytest.approx(attacked - clean)
    assert shifts.sort_values().index[1] == "all"


def test_a_mistyped_user_is_refused():
    with pytest.raises(InputError, match="no user 'nobody'"):
        trustsim.run("replay", policy=Mixed("trust", {"nobody": "bias"}), **TINY)


def test_initial_trust_goes_to_the_members_that_have_it():
    settings = {"betas": 0.5, "clocks": "user", "refresh": 100} | TINY
    summary = trustsim.run("initial-trust", policy="mf+trust@50%", **settings).summary
    assert summary["variant"].tolist() == ["beta 0.5, user clock", "EigenTrust"]
    assert summary["coverage"][0] > summary["coverage"][1]


def test_a_sweep_over_shares_is_split_and_repeats(tmp_path):
    mixtures = ["trust+bias@20%", Mixed("trust", shares={"bias": 0.6})]
    grid = {"policy": [POLICIES["trust"], *mixtures, {"name": "trust", "k": 2}]}
    result = trustsim.sweep("replay", grid, seeds=1, out=tmp_path / "s", **TINY)
    assert result.summary["member"].tolist() == ["all", *["all", "trust", "bias"] * 2, "all"]
    assert result.summary["policy"].iloc[[0, -1]].tolist() == ["trust k=30", "trust k=2"]
    assert trustsim.run(tmp_path / "s").summary.equals(result.summary)


def test_a_model_by_name_takes_typed_settings_and_repeats(tmp_path):
    names = "river:BiasedMF,surprise:SVD"
    result = trustsim.run(
        "replay", policies=names, n_factors="3", every="200", out=tmp_path / "r", **TINY
    )
    assert [policy["n_factors"] for policy in result.settings["policies"]] == [3, 3]
    assert not result.notes
    assert trustsim.run(tmp_path / "r").summary.equals(result.summary)


@pytest.mark.parametrize(
    "policy",
    [
        ItemMean,
        trustsim.from_river(reco.Baseline(), name="bias"),
        trustsim.from_surprise(SVD(n_factors=2), every=200),
        policy_from({"name": "river:Baseline", "optimizer": optim.SGD(0.2)}),
        trustsim.Policy("trust", POLICIES["pearson"].trust),
        Mixed("trust", shares={ItemMean: 0.5}),
    ],
)
def test_a_folder_says_what_its_scenario_file_cannot_repeat(policy, tmp_path):
    result = trustsim.run("replay", policy=policy, out=tmp_path / "r", **TINY)
    assert "scenario.toml alone cannot repeat this" in result.notes[-1]
    with pytest.raises(InputError, match="was made in Python"):
        trustsim.run(tmp_path / "r")
    assert trustsim.run(tmp_path / "r", policy=policy).summary.equals(result.summary)


def test_a_scripts_model_repeats_through_the_script(tmp_path):
    (script := tmp_path / "mine.py").write_text(
        "import trustsim, river.reco\n"
        "model = trustsim.from_river(river.reco.Baseline())\n"
        "scenario = trustsim.load_scenario('replay', policy=model)"
    )
    result = trustsim.run(script, out=tmp_path / "r", **TINY)
    assert trustsim.run(tmp_path / "r", script_file=script).summary.equals(result.summary)


@pytest.mark.parametrize("name", ["attack", "cold-start", "feedback", "experts", "tournament"])
def test_scenarios_take_models_and_mixtures(name):
    quick = {"rounds": 2, "checkpoints": 1, "profile": "average", "alphas": 0, "emphases": 0}
    quick = {k: v for k, v in quick.items() if k in SCENARIOS[name].model_fields}
    quick |= {"seeds": 1} if name == "tournament" else {}
    result = trustsim.run(name, policies=[ItemMean, "trust+river:Baseline@50%"], **quick, **TINY)
    assert {"ItemMean", "trust+river:Baseline@50%"} <= set(result.summary["policy"])


def test_a_sweep_runs_one_seed_where_seeds_change_nothing():
    grid = {"k": [29, 30]}
    once = trustsim.sweep("replay", grid, data=generated(1))
    assert once.summary["seeds"].tolist() == [1, 1]
    assert once.summary["mae_all_low"].isna().all()
    assert "±" not in once.finding
    assert "ran once" in once.notes[0]
    drawn = trustsim.sweep("replay", grid, data=generated(1), policy="random")
    assert drawn.summary["seeds"].tolist() == [5, 5]


@pytest.mark.parametrize("name", [name for name, policy in POLICIES.items() if not draws(policy)])
def test_policies_that_are_said_to_draw_nothing_ignore_the_seed(name):
    one, other = (Simulation(generated(5), name, seed=seed).run().answers() for seed in (0, 1))
    assert np.array_equal(one["prediction"], other["prediction"], equal_nan=True)
