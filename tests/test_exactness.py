import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engines.compute import blocks, excerpts
from engines.policies import POLICIES
from engines.risk import recommenders
from principals.prediction.engines import Engines
from principals.prediction.seam import Questions
from tests import literal
from tests.streams import SCALES, generated, seeds, streams
from trustsim import Simulation, read_ratings

risk_settings = st.fixed_dictionaries(
    {
        "select": st.sampled_from(["knr", "knn", "threshold"]),
        "k": st.sampled_from([1, 2, 5, 30]),
        "threshold": st.sampled_from([0, 0.25, 0.5]),
        "transpose": st.booleans(),
        "aggregate": st.sampled_from(["eq4", "eq5"]),
        "positive_only": st.booleans(),
        "clip": st.sampled_from(["both", "top"]),
    }
)
trust_settings = st.fixed_dictionaries(
    {
        "beta": st.sampled_from([0, 0.5]),
        "beta_clock": st.sampled_from(["user", "pair"]),
        "potential": st.sampled_from([0, 0.125]),
        "sharpness": st.sampled_from([1, 2]),
        "evidence": st.sampled_from(["prior", "all"]),
    }
)


def assert_literal(stream, policy, weights, **chosen):
    sim = Simulation(stream, policy, **chosen).run()
    expected = literal.replay(stream, weights, **sim.policy.settings)
    expected = [np.nan if value is None else float(value) for value in expected]
    np.testing.assert_allclose(sim.predictions()["prediction"], expected, atol=1e-8)


@settings(max_examples=120)
@given(streams, trust_settings, risk_settings)
def test_trust_agrees_with_the_literal_definition(stream, trust, risk):
    assert_literal(stream, "trust", "value", **trust, **risk)


@pytest.mark.parametrize("policy", ["pearson", "corated", "cosine"])
@given(streams, risk_settings)
def test_similarities_agree_with_the_literal_definition(policy, stream, risk):
    # Irrational weights cannot be held to an exact threshold, nor cosines near 1 to an order.
    risk |= {"threshold": 0} | ({"k": 30} if policy == "cosine" else {})
    assert_literal(stream, policy, policy, **risk)


@pytest.mark.parametrize("select", ["knr", "knn"])
def test_long_lists_of_tied_raters_agree_with_the_literal_definition(select):
    stream = generated(1, events=900, users=400, items=2)
    assert_literal(stream, "trust", "value", k=3, select=select)


@pytest.mark.parametrize("policy", ["trust", "pearson", "trust-topb"])
def test_a_sparse_stream_agrees_with_the_literal_definition(policy):
    stream = generated(2, events=500, users=150, items=120)
    assert_literal(stream, policy, "pearson" if policy == "pearson" else "value", k=50)


@settings(max_examples=10)
@given(seeds, st.sampled_from(SCALES), st.sampled_from(["prior", "all"]))
def test_large_communities_get_the_same_predictions(seed, scale, evidence):
    stream = generated(seed, scale, events=4000, users=6, items=3)
    small = Simulation(stream, k=2, evidence=evidence).run().predictions()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(blocks, "BLOCK_WEIGHTS", 100_000)  # Passes have several blocks.
        patch.setattr(recommenders, "LARGE_COMMUNITY", 0)
        patch.setattr(Engines, "reads_excerpts", False)
        patch.setattr(Engines, "takes_turns", False)
        assert Simulation(stream, k=2, evidence=evidence).run().predictions().equals(small)


@pytest.mark.parametrize(
    ("name", "chosen", "covered", "mae", "rmse"),
    [
        ("ml-100k", {"k": 5}, 97_243, 0.80983, 1.05511),
        ("ml-100k", {}, 97_243, 0.79408, 1.03002),
        ("ml-100k", {"beta": 0.5}, 98_318, 0.79425, 1.03017),
        ("ml-100k", {"transpose": False}, 97_243, 0.77314, 0.99739),
        ("ml-100k", {"evidence": "all"}, 97_313, 0.79464, 1.03053),
        ("ml-latest-small", {}, 90_213, 0.72086, 0.95405),
        ("ciaodvd", {}, 26_622, 0.80082, 1.10276),
    ],
)
@pytest.mark.usefixtures("data")
def test_reference_streams(name, chosen, covered, mae, rmse):
    frame = Simulation(read_ratings(name), "trust", **chosen).run().predictions()
    errors = (frame["prediction"] - frame["rating"]).dropna()
    assert len(errors) == covered
    assert errors.abs().mean() == pytest.approx(mae, abs=5e-5)
    assert np.sqrt((errors**2).mean()) == pytest.approx(rmse, abs=5e-5)


@pytest.mark.parametrize(
    "settings",
    [
        {"policy": "trust"},
        {"policy": "trust", "evidence": "all", "select": "knn"},
        {"policy": "trust", "beta": 0.5, "beta_clock": "pair"},
        {"policy": "trust", "beta_clock": "pair", "select": "knn"},
        {"policy": "trust-topb"},
        {"policy": "pearson"},
        {"policy": "corated"},
        {"policy": "random"},
        {"policy": "ewcf", "refresh": 100},
        {"policy": "robust"},
        {"policy": "vouched"},
        {"policy": "wary", "memory": 0.1},
        {"policy": "beta-reputation"},
    ],
    ids=lambda settings: "-".join(map(str, settings.values())),
)
@pytest.mark.parametrize(("users", "items"), [(400, 60), (12, 8)], ids=["sparse", "re-ratings"])
def test_shared_engines_give_what_own_passes_do(settings, users, items, monkeypatch):
    stream, rng = generated(7, events=900, users=users, items=items), np.random.default_rng(0)
    limits = (len(stream.user_ids), len(stream.item_ids), len(stream))
    questions = Questions(*(rng.integers(limit, size=600) for limit in limits))

    def answers():
        few = {"k": 2} if "k" in POLICIES[settings["policy"]].fields else {}
        sim = Simulation(stream, **few, **settings).run(until=500)
        sim.append("spam", stream.item_ids[:5], 5, fake=True)
        early = sim.answers().tobytes()
        sim.community.quarantine(np.arange(2))
        replies = sim.run().consult(questions, predicting=True).answers
        edges = sim.edges(3, [0, 400, 905])
        return early, replies.tobytes(), sim.answers().tobytes(), edges.tolist()

    monkeypatch.setattr(excerpts, "SIZE", 50)
    together = answers()
    monkeypatch.setattr(Engines, "reads_excerpts", False)
    monkeypatch.setattr(Engines, "stateless", False)
    assert together == answers()
    monkeypatch.setattr(Engines, "takes_turns", False)
    assert together == answers()


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize(
    "settings",
    [{"policy": "pearson"}, {"policy": "pearson", "transpose": True}, {"policy": "trust-knn"}, {}],
    ids=str,
)
def test_ranking_chooses_whom_weighing_everyone_does(settings, scale, monkeypatch):
    stream = generated(3, scale, events=9000, users=150, items=120)
    ranked = Simulation(stream, k=5, **settings).run().predictions()
    monkeypatch.setattr(Engines, "_reweighs", lambda _: True)
    assert ranked["prediction"].notna().mean() > 0.3
    assert ranked.equals(Simulation(stream, k=5, **settings).run().predictions())
