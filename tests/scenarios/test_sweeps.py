import importlib
import re
import subprocess
import sys
from unittest.mock import Mock

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import trustsim
from scenarios.framework import scenario
from scenarios.measures import exposure
from scenarios.sweeps.intervals import over_seeds
from tests.small import SMALL, SMALL_ATTACK
from trustsim.tables import table_as_text

GRID = {"size": [0.1, "20%"], "profile": ["average", "love-hate"]}


def sweep(grid=GRID, seeds=2, **options):
    return trustsim.sweep("attack", grid, seeds=seeds, policy="trust", **options, **SMALL_ATTACK)


@pytest.fixture
def observed(monkeypatch):
    """For each simulation that is surveyed: whether it was attacked."""
    calls, observe = [], exposure._observation

    def noting(sim, *args):
        calls.append(bool(sim.community.labels.attacks))
        return observe(sim, *args)

    monkeypatch.setattr(exposure, "_observation", noting)
    return calls


def test_cells_equal_single_runs_and_share_their_clean_twins(observed):
    table = sweep().tables["sweep"]
    assert (observed.count(True), observed.count(False)) == (8, 2)
    single = trustsim.run(policy="trust", size=0.2, profile="love-hate", seed=1, **SMALL_ATTACK)
    assert table.iloc[-1, :3].tolist() == [0.2, "love-hate", 1]
    assert table.iloc[[-1], 3:].reset_index(drop=True).equals(single.summary)


def test_intervals_follow_students_t():
    table = pd.DataFrame({"k": [1, 1, 1, 2], "shift": [1.0, 2.0, 3.0, 5.0]})
    means = over_seeds(table, ["k"], ["shift"])
    assert means.loc[0].tolist() == pytest.approx([1, 3, 2, 2 - 2.4841, 2 + 2.4841], abs=1e-4)
    assert means.loc[1].isna().tolist() == [False, False, False, True, True]


def test_intervals_stay_in_range_and_equal_runs_have_none():
    table = pd.DataFrame({"hit_ratio": [0, 0.0096], "mae": 0.7, "shift": [-1, 3], "share": [5, 9]})
    means = over_seeds(table, [], list(table), span=4)
    assert means["share_low"][0] < 0  # These are no shares, whatever their name.
    assert table_as_text(means.iloc[:, 1:10], 200)[1] == [
        ("0.48% (0.00% to 6.58%)", "0.7000", "+1.000 (-4.000 to +4.000)")
    ]


def test_an_interrupted_sweep_resumes(tmp_path, observed):
    def interrupt(task, done, whole):
        if task == "Running cells" and done == 5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), trustsim.reporting_to(interrupt):
        sweep(out=tmp_path / "sweep")
    assert [path.name for path in tmp_path.iterdir()] == ["sweep.partial"]
    with pytest.raises(trustsim.InputError, match="other settings"):
        sweep(out=tmp_path / "sweep", k=5)

    observed.clear()
    resumed = sweep(out=tmp_path / "sweep")
    assert observed.count(True) == 3
    assert [path.name for path in tmp_path.iterdir()] == ["sweep"]
    repeated = trustsim.run(tmp_path / "sweep" / "scenario.toml")
    assert resumed.tables["sweep"].equals(repeated.tables["sweep"])
    assert trustsim.open_run(tmp_path / "sweep").tables["sweep"].equals(resumed.tables["sweep"])


ENGINE = """
import trustsim
from weights import weight

class Even(trustsim.EventTrust):
    def trust_in(self, users):
        return weight(users)

    def learn(self, rating, users, ratings):
        pass
"""
TINY = {"synthetic": {"users": 20, "items": 20, "ratings": 150}}


@pytest.fixture
def resumable(tmp_path, monkeypatch):
    """Runs a sweep of an imported engine up to its last cell, and counts the cells it had kept."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "weights.py").write_text("def weight(users): return 1.0 + 0 * users")
    (tmp_path / "engine.py").write_text(ENGINE)

    def kept():
        reports = []

        def listen(task, done, whole):
            reports.append(done)
            if done == whole:
                raise KeyboardInterrupt

        policy = trustsim.Policy("even", importlib.import_module("engine").Even)
        del sys.modules["engine"], sys.modules["weights"]
        with pytest.raises(KeyboardInterrupt), trustsim.reporting_to(listen):
            trustsim.sweep(
                "replay", {"k": [1, 2, 3]}, seeds=1, policy=policy, out=tmp_path / "s", **TINY
            )
        return reports[0]

    assert (kept(), kept()) == (0, 3)
    return kept


def test_cells_are_rerun_after_an_edit_or_an_upgrade(resumable, tmp_path, monkeypatch):
    (tmp_path / "weights.py").write_text("def weight(users): return 1.0 + 2 * users")
    assert (resumable(), resumable()) == (0, 3)
    monkeypatch.setattr("scenarios.sweeps.cells.release", lambda: "later")
    assert resumable() == 0


def test_damaged_cells_are_rerun(resumable, tmp_path):
    first, second, _, label = sorted((tmp_path / "s.partial").iterdir())
    first.write_bytes(first.read_bytes()[:20])
    second.write_bytes(b"\xff\0")
    label.write_text("")
    assert resumable() == 1
    label.unlink()
    assert resumable() == 3


def test_the_digest_of_code_is_the_same_in_another_process():
    script = (
        "import trustsim, scenarios.sweeps.cells as cells\n"
        "class Mine(trustsim.Scenario):\n"
        "    names: set[str] = {'a', 'b', 'c'}\n"
        "    def script(self, lab): return 'a' in {'a', 'b', 'c'}\n"
        "mine = Mine(synthetic={'users': 9, 'items': 9, 'ratings': 30}, sweep={})\n"
        "print(cells.Grid(mine, mine.sweep).code())"
    )
    assert len({subprocess.check_output([sys.executable, "-c", script]) for _ in "ab"}) == 1


def test_ids_in_a_grid_stay_text(tmp_path):
    ids = ["007", "7", "NA", "-x", "1e3"]
    rows = [(user, item, 1 + (user + at) % 5) for user in range(9) for at, item in enumerate(ids)]
    frame = pd.DataFrame(rows, columns=["user", "item", "rating"])
    frame.to_csv(data := tmp_path / "r.csv", index=False)
    grid, out = {"targets": ",".join(ids), "k": "3"}, tmp_path / "s"
    swept = trustsim.sweep("attack", grid, seeds=1, data=data, policy="trust", profiles=2, out=out)
    for result in (swept, trustsim.open_run(out), trustsim.run(out)):
        for table in (result.summary, result.tables["sweep"]):
            assert (table["targets"].tolist(), table["k"].tolist()) == (ids, [3] * 5)


def test_a_fixed_setting_may_serve_only_some_cells(tmp_path):
    table = sweep({"schedule": "burst,drip"}, seeds=1, until=0.6, out=tmp_path / "s").tables[
        "sweep"
    ]
    drip = trustsim.run(policy="trust", schedule="drip", until=0.6, **SMALL_ATTACK).summary
    assert table["mae"].tolist()[1:] == drip["mae"].tolist()
    assert trustsim.run(tmp_path / "s").tables["sweep"].equals(table)


@settings(max_examples=10)
@given(
    seed=st.integers(0, 999), ks=st.sets(st.sampled_from([1, 2, 50, 60]), min_size=1, max_size=2)
)
def test_the_finding_is_true_of_the_table(seed, ks):
    result = trustsim.sweep("replay", {"k": sorted(ks)}, seeds=2, seed=seed, **TINY)
    means = result.tables["sweep"].groupby("k")["mae_all"].mean()
    claims = re.findall(
        r"(?:is|from| to) ([\d.]+)(?: ± [\d.]+| \(.*?\))? with k = (\d+)", result.finding
    )
    if len(means) > 1 and means.round(4).nunique() == 1:
        assert f"is {means.min():.4f} at every setting" in result.finding
    else:
        extremes = dict.fromkeys([means.idxmin(), means.idxmax()])
        assert claims == [(f"{means[k]:.4f}", str(k)) for k in extremes]
    intervals = result.tables["intervals"]
    assert intervals[["coverage_low", "coverage_high"]].stack().dropna().between(0, 1).all()
    assert not (intervals["mae_all_low"] < 0).any()


def test_fixed_settings_reach_the_policies_that_vary(tmp_path):
    grid = {"policy": ["random", "bias"]}
    swept = trustsim.sweep("replay", grid, seeds=1, k=1, out=tmp_path / "sweep", **SMALL)
    together = trustsim.run("replay", policies=grid["policy"], k=1, **SMALL).summary
    for result in (swept, trustsim.run(tmp_path / "sweep")):
        assert result.tables["sweep"]["mae"].tolist() == together["mae"].tolist()


def test_a_sweeps_folder_knows_its_data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (ratings := tmp_path / "r.csv").write_text("ann,a,1\nbob,a,2\n")
    trustsim.sweep("replay", {"k": [1]}, seeds=1, data="r.csv", out="fixed")
    trustsim.sweep("replay", {"data": ["r.csv"]}, seeds=1, out="varied")
    monkeypatch.chdir("varied")
    assert trustsim.run("scenario.toml", seed=7).tables["sweep"]["seed"].tolist() == [7]
    ratings.write_text("ann,a,1\nbob,a,3\n")
    with pytest.raises(trustsim.InputError, match="no longer has the ratings"):
        trustsim.run(tmp_path / "fixed")


def test_failed_cells_are_reported_beside_the_rest():
    def broken(fake):
        raise RuntimeError("a bug")

    result = sweep({"profile": ["average", broken, "nonsense"]}, seeds=1)
    assert result.tables["sweep"]["profile"].tolist() == ["average"]
    errors = result.tables["failures"].set_index("profile")["error"]
    assert "a bug" in errors["broken"]
    assert "Unknown attack profile" in errors["nonsense"]


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ({"k": range(1, 1000), "size": range(1000)}, "1 to 100,000 cells"),
        ({"k": range(1, 10**20)}, "1 to 100,000 cells"),
        ({"threshold": [0, 0.5]}, "`threshold` has no effect"),
        ({"policy": ["bias"]}, "both fixed and varied"),
        ({"sise": [0.1]}, "Did you mean 'size'"),
        ({"seed": [1, 2]}, "seeds"),
        ({"size": [0.1, "10%"]}, "must differ"),
        ({"at": [10**9]}, "Every cell failed"),
    ],
)
def test_mistakes_are_named(grid, message):
    with pytest.raises(trustsim.InputError, match=message):
        sweep(grid)


def test_cells_on_other_scales_have_twins_of_their_own():
    frame = trustsim.load_scenario("replay", **SMALL).stream().to_frame()
    grid = {"scale": [(1, 5, 1), (0, 10, 1)], "size": [0]}
    result = trustsim.sweep(
        "attack", grid, seeds=1, policy="trust", data=frame, targets=frame["item"][0]
    )
    assert result.tables["sweep"]["worst_shift"].tolist() == [0, 0]


@pytest.mark.parametrize("times", ["", ",1"])
def test_a_stored_sweep_reads_its_file_as_it_did_and_no_more_often_than_it_must(
    tmp_path, monkeypatch, times
):
    rows = [f"{n % 7},{n % 5},{1 + n % 3}{times and f',{n}'}\n" for n in range(30)]
    (path := tmp_path / "twice.csv").write_text("".join(rows * 2))  # Refused, unless it has run.
    checksum = trustsim.read_ratings(path, strict=False).checksum
    monkeypatch.setattr(scenario, "read_ratings", reader := Mock(wraps=trustsim.read_ratings))
    result = trustsim.sweep("replay", seeds=3, data=path, checksum=checksum, policy="random")
    assert result.tables["sweep"]["seed"].tolist() == [0, 1, 2]
    assert reader.call_count == (1 if times else 3)
