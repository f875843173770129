import dataclasses
import io
import json
import signal
import subprocess
import sys
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from unittest.mock import Mock

import pytest

import trustsim
from principals.market import Market
from scenarios.runs.files import reserving
from tests.small import SMALL, SMALL_ATTACK, assignments
from trustsim import estimates
from trustsim.cli import main

NOON = datetime(2020, 1, 2, 12)


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Run the command in an empty folder, and return its exit code, output and errors."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(signal, "signal", lambda *_: None)

    def call(*words, typed=""):
        monkeypatch.setattr(sys, "argv", ["trustsim", *map(str, words)])
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
        with pytest.raises(SystemExit) as ended:
            main()
        return (ended.value.code, *capsys.readouterr())

    return call


def test_run_writes_a_folder_and_prints_the_finding(cli):
    code, out, _ = cli("run", *assignments(SMALL_ATTACK))
    [folder] = Path("runs").iterdir()
    assert code == 0
    assert json.loads((folder / "summary.json").read_text())["finding"] in out
    assert all(word in out for word in ("Synthetic", "trust", "mf", "robust"))
    expected = {
        "scenario.toml",
        "summary.json",
        "timeline.csv",
        "predictions.parquet",
        "report.html",
    }
    assert expected <= {path.name for path in folder.iterdir()}


def test_sweep_prints_json_and_fails_if_a_cell_does(cli):
    words = ("sweep", "replay", "--seeds", 2, "--json", *assignments(SMALL))
    code, out, _ = cli(*words, "--vary", "k=1,5")
    assert (code, [row["k"] for row in json.loads(out)["summary"]]) == (0, [1, 5])
    code, out, errors = cli(*words, "--vary", "k=0,5")
    assert (code, len(json.loads(out)["summary"])) == (1, 1)
    assert "failures.csv" in errors


def test_sweep_writes_figures(cli):
    words = ("sweep", "replay", "--vary", "k=1,5", "--seeds", 2, "--out", "s", "--figures", "png")
    assert cli(*words, *assignments(SMALL))[0] == 0
    assert Path("s/figures/mae-all.png").read_bytes().startswith(b"\x89PNG")


def test_runs_that_start_together_get_a_folder_each(cli, monkeypatch):
    monkeypatch.setattr(sys.modules["trustsim.cli.run"], "datetime", Mock(now=lambda: NOON))
    with reserving(Path("runs/replay-20200102-120000")):
        assert cli("run", "replay", *assignments(SMALL))[0] == 0
    assert [path.name for path in Path("runs").iterdir()] == ["replay-20200102-120000-2"]


def test_a_tilde_is_the_home_folder(cli, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(home := tmp_path / "home"))
    assert cli("run", "replay", "--out=~/run", *assignments(SMALL))[0] == 0
    trustsim.save(result := trustsim.open_run("~/run"), "~/copy")
    trustsim.save_figures(dataclasses.replace(result, charts=[]), "~/figures")
    assert {path.name for path in home.iterdir()} == {"run", "copy", "figures"}
    assert [*tmp_path.iterdir()] == [home]


@pytest.mark.parametrize("words", ["run replay", "audit", "sweep replay", "evaluate", "run market"])
def test_a_long_run_says_so_before_any_work(cli, monkeypatch, words):
    monkeypatch.setattr(estimates, "LONG", 0)
    monkeypatch.setattr(trustsim.Simulation, "run", Mock(side_effect=KeyboardInterrupt))
    monkeypatch.setattr(Market, "run", Mock(side_effect=KeyboardInterrupt))
    errors = cli(*words.split(), *assignments({} if "market" in words else SMALL))[2]
    assert errors.startswith("This is a long run")


def test_running_out_of_memory_is_one_message(cli):
    Path("greedy.py").write_text("import numpy\nnumpy.empty(2**56)")
    code, _, errors = cli("run", "greedy.py")
    assert (code, errors.count("\n")) == (1, 1)
    assert "out of memory" in errors


def test_letters_that_the_terminal_lacks_are_escaped(cli, monkeypatch):
    Path("评分.csv").write_text("李,a,4\nbob,a,2\n", "utf-8")
    monkeypatch.setattr(sys, "stdout", narrow := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    assert cli("inspect", "评分.csv")[0] == 0
    assert b"\\u8bc4" in narrow.buffer.getvalue()


def test_evaluate_and_inspect_print_json(cli):
    Path("train").write_text("ann;a;4\nbob;a;4\nbob;b;2\nbob;b;2\n")
    Path("test").write_text("ann;b;5\neve;b;2\n")
    [score] = json.loads(cli("evaluate", "--train", "train", "--test", "test", "--json")[1])[
        "scores"
    ]
    assert (score["mae"], score["coverage"]) == (2, 0.5)
    assert json.loads(cli("inspect", "train", "--json")[1])["re_ratings"] == 1


def test_folds_of_a_file_grouped_by_user_are_random(cli):
    rows = (
        f"{user},{item},{1 + user * item % 5},{user}" for user in range(10) for item in range(20)
    )
    Path("r.csv").write_text("\n".join(rows))

    def coverage(*options):
        return json.loads(cli("evaluate", "--data", "r.csv", "--json", *options)[1])["scores"][-1][
            "coverage"
        ]

    assert (coverage(), coverage("--set", "order=file")) == (1, 0)


def test_version(cli):
    assert cli("--version")[:2] == (0, f"trustsim {version('trustsim')}\n")


def test_list(cli):
    listed = json.loads(cli("list", "--json")[1])
    assert {"attack", "cold-start", "initial-trust", "feedback"} <= set(listed["scenarios"])
    assert "mf" in listed["shared_models"]
    assert "river:BiasedMF" in cli("list", "river")[1]
    assert "n_factors = 100" in cli("list", "surprise:SVD")[1]
    assert all(cli("list", name)[0] == 0 for name in (*listed["scenarios"], *listed["policies"]))
    assert "k = 30" in cli("list", "trust")[1]
    assert "filler = auto" in cli("list", "attack")[1]
    assert "sample = 200" in cli("list", "replay")[1]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("run --data nowhere.csv", "nowhere.csv"),
        ("run atack", "Did you mean 'attack'"),
        ("run nowhere.toml", "no file"),
        ("run --policy trusty", "Did you mean 'trust'"),
        ("run --policy trust,robus", "policy 'robus'"),
        ("run --set K=5", "Did you mean 'k'"),
        ("run six.csv", "--data"),
        ("run replay --policy bias --set k=3", "not of bias"),
        ("sweep --vary k=1,2 --vary k=3", "twice"),
        ("run --data a.csv --set data=b.csv", "data is given twice"),
        ("run --policy trust --set policy=bias", "given twice"),
        ("sweep --set k=7 --vary k=1,2", "both fixed and varied"),
        ("sweep --data a.csv --vary data=b.csv", "both fixed and varied"),
        (f"sweep --seeds {10**20}", "1 to 100,000 cells"),
        ("sweep --figures gif", "Unknown format"),
        ("evaluate --set top=3", "`top` has no effect"),
        ("evaluate --set threshold=0.5", "`threshold` has no effect"),
        ("evaluate --folds 0", "2 to 100 folds"),
        ("run --set k", "KEY=VALUE"),
        ("run --set k=many", "k = 'many'"),
        ("run --set targets=[1", "not valid TOML"),
        ("run --set targets=nowhere", "no item 'nowhere'"),
        ("run --set synthetic.ratings=1000000000", "ratings"),
        ("run --out six.csv", "not an empty folder"),
        ("inspect six.csv", "--set columns="),
        ("evaluate --train six.csv", "--test"),
        ("reproduce --data synthetic", "is not it"),
        ("list nothing", "Unknown scenario or policy"),
    ],
)
def test_a_mistake_gets_one_message_and_leaves_nothing(cli, words, message):
    Path("six.csv").write_text("1,1,1,1,5,2000-07-12\n")
    code, out, errors = cli(*words.split())
    assert (code, out, errors.count("\n")) == (2, "", 1)
    assert message in errors
    assert [path.name for path in Path().iterdir()] == ["six.csv"]


def test_step_is_scriptable_and_keeps_ids_as_text(cli):
    Path("r.csv").write_text("[bold]\x1b[2J,a,4,1\n[bold]\x1b[2J,b,5,2\nann,a,5,3\nann,b,1,4\n")
    typed = "seek 75%\n# Why?\nexplain ann b\nstep\nback\nuser ann\nnewcomer cat a=1\nsave s.toml"
    code, out, _ = cli("step", "--data", "r.csv", "--set", "scale=1,5,1", typed=typed)
    assert code == 0
    assert "Event 3: user ann gives item b 1; predicted 5.000" in out
    assert "5.000 = 5.000 (own mean) +0.500 (1 recommender) -0.500 (clipping)" in out
    assert "[bold]\\x1b[2J" in out
    assert "\x1b" not in out
    assert "Event 3: user cat" in cli("step", "s.toml", typed="play\n")[1]


@pytest.mark.parametrize(
    "typed", ["stpe", "seek", "user nobody", "step x", "back", "next a b", "'"]
)
def test_a_mistake_ends_a_step_script(cli, typed):
    code, out, errors = cli("step", *assignments(SMALL), typed=f"{typed}\nstep\n")
    assert (code, errors.count("\n")) == (2, 1)
    assert "Event" not in out


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "trustsim", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not {"numpy", "pydantic", "pandas"} & imported


@pytest.mark.parametrize("name", ["scenarios", "engines"])
def test_a_users_file_with_one_of_our_names_is_pointed_out(tmp_path, name):
    (tmp_path / f"{name}.py").write_text("")
    (tmp_path / "mine.py").write_text("import trustsim")
    done = subprocess.run([sys.executable, tmp_path / "mine.py"], capture_output=True, text=True)
    assert f"{name}.py clashes" in done.stderr.splitlines()[-1]
