"""The stepper's commands on what is newer than a plain replay."""

import io

import pytest

import trustsim
from scenarios.framework.session import Session
from tests.small import SMALL
from trustsim import InputError
from trustsim.cli.stepper import Stepper


@pytest.fixture
def step(capsys, monkeypatch):
    def run(script, scenario="replay", **settings):
        session = Session(trustsim.load_scenario(scenario, **settings))
        monkeypatch.setattr("sys.stdin", io.StringIO(script.replace("; ", "\n")))
        Stepper(session).converse()
        return " ".join(capsys.readouterr().out.split()), session.sim

    return run


def test_interventions_are_listed_and_removed(step):
    script = "seek 90%; inject targets=3; newcomer ann 1=5; list; user 1; remove attack fake"
    out, sim = step(script, **SMALL)
    assert "attack fake 2700 push 3 newcomer ann 2700 1=5" in out
    assert "without the attack" in out
    assert sim.position == 2701
    with pytest.raises(InputError, match="choose a new id"):
        step("seek 90%; newcomer 1 1=5", **SMALL)


def test_a_pairs_trust_ends_at_its_present_value(step):
    out, sim = step("seek 90%; trust 1 2", **SMALL)
    assert out.endswith(f"{sim.principal(1).trust_in(2):.4f}")


def test_a_shared_model_says_what_it_lacks(step):
    out, _ = step("seek 90%; step; user 1; certificate 1 3", policy="mf", **SMALL)
    assert "it has no web of trust" in out
    assert "gives no certificate" in out
    assert "recommender" not in out


def test_a_market_shows_decisions(step):
    out, sim = step("seek 50%; step", "market", principals=30, rounds=10, stake=4)
    assert f"{sim.decisions(stake=4)['risk'].iloc[-1]:.1%}" in out
    assert "At a stake of 4" in out
