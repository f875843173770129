import pickle
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import trustsim
from tests.streams import generated
from trustsim import InputError, Simulation

STREAM = generated(1, events=1500, users=60, items=40)


def test_every_start_is_measured_and_the_best_is_picked_early(tmp_path):
    file = tmp_path / "trust.txt"
    file.write_text(
        "".join(f"{user} {(user + step) % 60}\n" for user in range(60) for step in (1, 7))
    )
    scenario = trustsim.load_scenario(
        "initial-trust", data=STREAM, statements=file, betas="0,0.5", targets="3", profiles=10
    )
    travelled = pickle.dumps(scenario)
    file.unlink()
    result = pickle.loads(travelled).run()

    table = result.summary.set_index("variant")
    assert list(table.index[4:]) == [
        "EigenTrust", "stated", "MoleTrust", "stated, shuffled", "MoleTrust, shuffled",
    ]  # fmt: skip
    coverage = table["cold_coverage"]
    assert coverage.iloc[0] < coverage["stated"] < coverage["MoleTrust"] < coverage.iloc[1]
    shift = table["veterans_shift_at_injection"]
    assert shift["beta 0, user clock"] == shift["stated"] == 0 < shift["beta 0.5, pair clock"]

    events = Simulation(STREAM, beta=0.5).run().predictions()
    cold = events[(~events.duplicated(["user", "item"])).groupby(events["user"]).transform(
        lambda new: new.cumsum() - new < 5
    )]  # fmt: skip
    error = (cold["prediction"] - cold["rating"]).abs()
    assert table.loc["beta 0.5, user clock", "cold_mae"] == pytest.approx(error.mean())
    assert any("no dates" in note for note in result.notes)


def test_a_sample_of_users_is_scored_on_the_predictions_of_a_replay():
    settings = {"betas": 0.5, "clocks": "pair", "targets": "3", "sample": 1}
    result = trustsim.run("initial-trust", data=STREAM, **settings)
    events = Simulation(STREAM, beta=0.5, beta_clock="pair").run().predictions()
    errors = (events["prediction"] - events["rating"]).abs().groupby(events["user"]).mean()
    assert np.isclose(errors, result.summary["mae"][0], rtol=1e-12).sum() == 1
    assert "Accuracy is over the ratings of a sample of 1 user." in result.notes


def test_data_with_no_targets_costs_only_the_shifts():
    settings = {"betas": 0.5, "clocks": "user", "target_ratings": (900, 999)}
    result = trustsim.run("initial-trust", data=generated(2), **settings)
    assert result.summary["variant"].tolist() == ["beta 0.5, user clock", "EigenTrust"]
    assert "newcomers_shift" not in result.summary
    assert result.notes[0].startswith("No shift was measured.")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"policy": "pearson"}, "no initial trust"),
        ({"targets": "nothing"}, "no item 'nothing'"),
        ({"at": 10**6}, "no position"),
        ({"pick_until": 0}, "pick_until"),
        ({"statements": "missing.txt"}, "missing.txt"),
    ],
)
def test_mistakes_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        trustsim.run("initial-trust", data=STREAM, **settings)


def test_the_finding_is_true_of_the_table_and_no_control_wins(tmp_path):
    controls_led = []

    @settings(max_examples=12)
    @given(seed=st.integers(0, 999))
    def check(seed):
        stream = generated(seed, events=150, users=20, items=12)
        pairs = np.random.default_rng(seed).choice(stream.user_ids, (80, 2))
        np.savetxt(file := tmp_path / "trust.txt", pairs, "%s")
        result = trustsim.run(
            "initial-trust", data=stream, statements=file, betas=0, clocks="user", seed=seed,
            targets=stream.item_ids[0], profiles=3,
        )  # fmt: skip
        table, said = result.summary.set_index("variant"), result.finding
        controls_led.append("shuffled" in table["pick_mae_all"].idxmin())
        name = table["pick_mae_all"][~table.index.str.contains("shuffled")].idxmin()
        best, first = table.loc[name], table.iloc[0]
        assert list(result.simulations) == [("trust", name)]
        lasts = name == first.name or best["rest_mae_all"] < first["rest_mae_all"]
        assert (f"the best initial trust is {name}." if lasts else f"{name} leads early") in said
        if name != first.name:
            assert f"{best['rest_mae_all']:.4f}, against {first['rest_mae_all']:.4f}" in said
        control = table["rest_mae_all"].get(f"{name}, shuffled", np.inf)
        assert ("adds nothing" in said) == (control <= best["rest_mae_all"])
        shifts = best.filter(like="shift").dropna()
        assert re.findall(r"([-+][\d.]+) for", said) == [f"{shift:+.2f}" for shift in shifts]

    check()
    assert any(controls_led)
