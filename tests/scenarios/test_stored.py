"""Run folders that release 0.1.0 wrote, from synthetic data, still open and still run.

They are as it wrote them, less `report.html`, and with relative names for their input files.
Never write them again with a later version.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import trustsim

STORED = Path(__file__).parents[1] / "stored" / "0.1.0"
FOLDERS = sorted(path.parent for path in STORED.glob("*/summary.json"))
LABELS = ["policy", "variant", "cohort", "position", "k", "filler"]
FIGURES = ["coverage", "mae", "mae_all", "cold_mae_all", "veterans_shift", "newcomers_shift"]

each_folder = pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)


def test_every_scenario_of_that_release_is_there():
    assert {trustsim.open_run(folder).scenario for folder in FOLDERS} == {
        "attack", "cold-start", "experts", "feedback", "initial-trust", "replay", "tournament",
        "Own",
    }  # fmt: skip


@each_folder
def test_it_opens_whole(folder):
    written, opened = json.loads((folder / "summary.json").read_text()), trustsim.open_run(folder)
    assert (opened.finding, opened.notes) == (written["finding"], written["notes"])
    assert len(opened.summary) == len(written["summary"])
    assert [chart.name for chart in opened.charts] == [chart["name"] for chart in written["charts"]]
    assert set(opened.tables) == {path.stem for path in folder.glob("*.csv")} - {"attacked"}
    for name, table in opened.tables.items():
        assert table.shape == pd.read_csv(folder / f"{name}.csv").shape
    if folder.name != "sweep":
        assert opened.predictions().equals(pd.read_parquet(folder / "predictions.parquet"))


@pytest.mark.parametrize("name", ["attack", "sweep"])
def test_it_can_be_saved_again_with_a_new_report(name, tmp_path):
    trustsim.save(opened := trustsim.open_run(STORED / name), tmp_path / "copy")
    assert trustsim.open_run(tmp_path / "copy").summary.equals(opened.summary)
    assert (tmp_path / "copy" / "report.html").exists()


@each_folder
def test_its_scenario_file_gives_the_same_predictions(folder, tmp_path):
    moved = shutil.copytree(STORED, tmp_path / "moved") / folder.name
    allowed = {"script_file": moved.parent / "own.py"} if folder.name == "script" else {}
    then, now = trustsim.open_run(moved), trustsim.run(moved / "scenario.toml", **allowed)
    assert {policy["rank"] for policy in now.settings["policies"]} == {"prediction"}
    if folder.name == "feedback":  # Its users pick from lists, whose ties were settled by id.
        assert set(now.summary["policy"]) == set(then.summary["policy"])
        return
    name = "sweep" if folder.name == "sweep" else "timeline"
    for old, new in ((then.tables[name], now.tables[name]), (then.summary, now.summary)):
        if figures := [figure for figure in FIGURES if figure in old and figure in new]:
            keys = [key for key in LABELS if key in old]
            old, new = (table.sort_values(keys, kind="stable") for table in (old, new))
            # The band of `robust` has had a new rule since. All else is as it was.
            same = ~old.reindex(columns=["policy"])["policy"].isin(["robust"]).to_numpy()
            old, new = old[figures].to_numpy(), new[figures].to_numpy()
            assert new[same] == pytest.approx(old[same], nan_ok=True)
            assert np.array_equal(np.isnan(new), np.isnan(old))


def test_settings_that_it_stored_to_no_effect_do_not_stop_it(tmp_path):
    text = (STORED / "sweep" / "scenario.toml").read_text().partition("[sweep]")[0]
    text = text.replace("threshold = 0.0", "threshold = 0.3").replace("spread = 0.5", "spread = 2")
    (tmp_path / "s.toml").write_text(text)
    notes = " ".join(trustsim.run(tmp_path / "s.toml").notes)
    assert "`threshold` has no effect" in notes
    assert "`spread` has no effect" in notes


def test_its_initial_trust_still_scores_every_user_of_a_large_community():
    stored = trustsim.load_scenario(STORED / "initial-trust" / "scenario.toml")
    assert trustsim.load_scenario("initial-trust").sample < 2_000_000 <= stored.sample
