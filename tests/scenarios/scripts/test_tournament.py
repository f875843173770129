"""The tournament, and through it a slice of the benchmark of robustness."""

import shutil
import subprocess

import numpy as np
import pytest

import trustsim
from engines.policies import POLICIES
from scenarios.framework.stored import scenario_toml
from scenarios.runs.typesetting import Cell, PaperTable, latex
from tests.benchmarks.robustness import mean_shifts

SMALL = {"synthetic.users": 400, "synthetic.items": 300, "synthetic.ratings": 16_000}
TINY = {"synthetic.users": 80, "synthetic.items": 120, "synthetic.ratings": 3000}
GAMES = TINY | {"policy": "bias,calibrated,robust", "profile": "average,placebo", "profiles": 10}
GAMES |= {"checkpoints": 2, "seeds": 3}


@pytest.fixture(scope="module")
def result():
    return trustsim.run("tournament", intent="push,nuke", sample=1000, **GAMES)


def test_it_ranks_by_error_and_keeps_the_worst_attack(result):
    assert result.summary["rmse_all"].is_monotonic_increasing
    shifts = result.tables["shifts"]
    assert len(shifts) == 3 * 4
    most = shifts.loc[shifts["shift"].abs().idxmax()]
    assert next(iter(result.simulations)) == (most["policy"], f"attacked by {most['attack']}")


@pytest.mark.parametrize("seed", [0, 2])
def test_a_game_is_what_the_attack_scenario_measures(result, seed):
    settings = {"intent": "nuke", "profiles": 10, "checkpoints": 2, "hit_sample": 20, "seed": seed}
    alone = trustsim.run("attack", data=result.stream, policy="calibrated", **settings)
    exposure = alone.tables["exposure"]
    game = result.tables["games"].set_index(["policy", "attack", "seed"])
    game = game.loc["calibrated", "average nuke", seed]
    assert game["shift"] == alone.summary["worst_shift"][0] < -0.5
    overlap = np.average(exposure["list_overlap"], weights=exposure["users"])
    assert game["list_overlap"] == pytest.approx(overlap)
    errors = result.summary.set_index("policy")["mae_all"]
    assert errors["calibrated"] == alone.summary["clean_mae_all"][0]


def test_a_cell_is_the_mean_of_its_games_within_an_interval_in_range(result):
    shifts = result.tables["shifts"].set_index(["policy", "attack"]).sort_index()
    means = result.tables["games"].groupby(["policy", "attack"])["shift"].mean()
    assert shifts["shift"].to_numpy() == pytest.approx(means.to_numpy())
    assert ((shifts["shift_low"] < means) & (means < shifts["shift_high"])).all()
    assert shifts["hit_ratio_low"].min() >= 0
    assert shifts["list_overlap_high"].max() <= 1


def test_the_classic_protocol_equals_asking_everyone_after_everything():
    settings = {"policy": "calibrated", "profile": "average", "size": "25%", "seeds": 1}
    result = trustsim.run("tournament", protocol="classic", top_n=3, **settings, **TINY)
    targets, users = result.tables["attacks"]["targets"][0].split(", "), result.stream.user_ids
    clean, attacked = (
        trustsim.Simulation(result.stream, "calibrated", interventions=own, rank="prediction").run()
        for own in ((), trustsim.Attack(at=1.0, profiles=len(users) // 4))
    )
    shifts, hits, kept = [], [], []
    for before, after in ((clean.principal(user), attacked.principal(user)) for user in users):
        was, now = ({item for item, _ in own.recommend(3)} for own in (before, after))
        kept += [len(was & now) / len(was)] if was else []
        for target in set(targets) - set(before.ratings):
            shifts.append(after.predict(target) - before.predict(target))
            hits.append(target in now)
    [cell] = result.tables["shifts"][["shift", "hit_ratio", "list_overlap"]].to_numpy()
    assert cell == pytest.approx([np.mean(shifts), np.mean(hits), np.mean(kept)])


def test_a_file_that_everyone_is_asked_about_is_played_once(tmp_path):
    (file := tmp_path / "a_b&c.csv").write_text("user,item,rating\np,7,5\np,3,1\n")
    result = trustsim.run("tournament", file=file, policy="bias,trust", protocol="classic", **TINY)
    assert result.tables["games"]["attack"].tolist() == ["a_b&c.csv"] * 2
    assert "\na\\_b\\&c.csv & $+" in result.documents["tables.tex"]
    assert "| a\\_b\\&c.csv | +" in result.documents["tables.md"]


def test_stars_mark_the_corrected_tests(result):
    tests = result.tables["tests"]
    assert set(tests["against"]) == {"bias"}
    assert (tests["p"] < 0.05).sum() > (stars := (tests["p_holm"] < 0.05).sum()) > 0
    assert result.documents["tables.tex"].count("^*") == stars
    assert result.documents["tables.md"].count("\\*") == stars


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="LaTeX is not installed")
def test_the_latex_compiles(result, tmp_path):
    rows = [(label, [Cell("-")]) for label in ("[x]", "*", r"é \oops ~^<>|&%$#_{}")]
    awkward = latex([PaperTable("awkward", "100%", ["", "a_b"], rows)])
    body = result.documents["tables.tex"] + awkward
    (tmp_path / "paper.tex").write_text(
        rf"\documentclass{{article}}\begin{{document}}{body}\end{{document}}", "utf-8"
    )
    command = ["pdflatex", "-halt-on-error", "-interaction=batchmode", "paper.tex"]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True).returncode == 0


def test_its_documents_and_settings_survive_a_run_folder(result, tmp_path):
    trustsim.save(result, tmp_path / "run")
    assert trustsim.open_run(tmp_path / "run").documents == result.documents
    (tmp_path / "again.toml").write_text(scenario_toml(result.settings))
    again = trustsim.load_scenario(tmp_path / "again.toml")
    assert again.resolved(again.stream()) == result.settings
    assert again.attacks()["average nuke"].profiles == 10


def test_the_placebo_is_no_attack():
    only = trustsim.run("tournament", **(GAMES | {"profile": "placebo", "policy": "bias"}))
    assert only.finding.startswith("No attack was measured")


def test_a_control_is_not_named_under_any_label():
    controls = [{"name": "random", "k": k} for k in (2, 5)]
    only = trustsim.run("tournament", **(GAMES | {"profile": "average", "policy": controls}))
    assert only.finding.startswith("No attack was measured")


def test_a_mixed_communitys_users_get_what_their_own_policy_would():
    mixed = trustsim.Mixed("trust", users={"1": "bias"}, name="both")
    alone = trustsim.Mixed("robust", users={"1": "bias"}, name="other")
    settings = {"profile": "love-hate", "seeds": 1, "checkpoints": 1}
    result = trustsim.run("tournament", policies=[mixed, alone], **settings, **TINY)
    rows = result.summary.set_index("policy")
    assert rows.loc["bias in both"].equals(rows.loc["bias in other"])
    assert rows["worst_shift"].nunique() > 2


def test_a_registered_policy_joins_the_default(monkeypatch):
    usual = trustsim.load_scenario("tournament").policies
    monkeypatch.setitem(POLICIES, "mine", trustsim.Policy("mine", POLICIES["trust"].trust))
    *others, last = trustsim.load_scenario("tournament").policies
    assert (len(others), last.name) == (len(usual), "mine")


def test_attacks_are_labelled_by_what_varies_and_applies():
    settings = {"profile": "bare,bandwagon", "size": "1%,2.5%", "filler": "auto,5%", "selected": 2}
    assert list(trustsim.load_scenario("tournament", **settings).attacks()) == [
        "bare 1%", "bare 2.5%", "bandwagon auto filler 1%", "bandwagon auto filler 2.5%",
        "bandwagon 5% filler 1%", "bandwagon 5% filler 2.5%",
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"profile": "averag"}, "average"),
        ({"intent": "push,up"}, "nuke"),
        ({"attack.filler": 0.1}, "its own setting"),
        ({"against": "nobody"}, "policy to test against"),
        ({"size": "1%", "profiles": 3}, "give one"),
        ({"size": "5"}, "such as 5%"),
        ({"until": 0.9}, "`until` has no effect"),
        ({"protocol": "classic", "at": 0.3}, "`at` has no effect"),
        ({"protocol": "classic", "schedule": "drip"}, "only in a burst"),
    ],
)
def test_mistakes_are_refused_before_any_work(settings, message):
    with pytest.raises(trustsim.InputError, match=message):
        trustsim.load_scenario("tournament", **settings)


def test_robust_holds_against_every_profile():
    settings = SMALL | {"intent": "nuke", "schedule": "burst", "filler": "100%", "sample": 30}
    assert 0.05 < mean_shifts("synthetic", 1, **settings)["shift"].abs().max() <= 0.25


@pytest.mark.xfail(strict=True, reason="A known miss: the band gives way on a few targets")
def test_robust_holds_on_movielens(data):
    slice_ = {"profile": "love-hate,reverse-bandwagon", "schedule": "drip", "filler": "5%"}
    shifts = mean_shifts(data / "ml-100k/u.data", 2, sample=100, **slice_)
    assert len(shifts) == 4 * 21
    assert 0.05 < shifts["shift"].abs().max() <= 0.2
