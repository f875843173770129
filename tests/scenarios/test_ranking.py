import json
from dataclasses import replace
from math import log2

import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_allclose

import trustsim
from scenarios.evaluation.ranking import held_out_cases
from scenarios.measures.expert_grid import expert_grid
from scenarios.measures.ranking import Ranking, measures_of, ranking_over_time
from tests.streams import SCALES, generated, seeds, stream_of
from trustsim import POLICIES, InputError, Simulation, evaluate_ranking

PAPER = {"relevant": "rated", "rank": "prediction"}


def test_eq_8_to_10_by_hand():
    ranking = Ranking(top=(2, 5))
    found = dict(
        zip(ranking.measures, measures_of(np.array([1, 4, 7]), 3, 10, 10, ranking.top), strict=True)
    )
    assert found == pytest.approx(
        {
            "precision_at_2": 1 / 2,
            "precision_at_5": 2 / 5,
            "recall_at_2": 1 / 3,
            "recall_at_5": 2 / 3,
            "ndcg_at_2": 1 / (1 + 1 / log2(3)),
            "ndcg_at_5": (1 + 1 / log2(5)) / (1 + 1 / log2(3) + 1 / 2),
            "map": (1 / 1 + 2 / 4 + 3 / 7) / 3,
            "auc": (9 + 6 + 3) / (10 * 3),
            "standard_auc": (7 + 5 + 3) / (7 * 3),
        }
    )


@pytest.mark.parametrize(("item", "place"), [(8, 1), (10, 2), (9, 3), (2, 4.5), (3, 4.5)])
def test_ties_go_to_the_item_rated_first_and_unlisted_items_share_the_last_places(item, place):
    train = stream_of("ann 1 3, bob 1 3, bob 10 4, bob 9 4, bob 8 5, eve 3 5, eve 2 5")
    score = evaluate_ranking(train, stream_of(f"ann {item} 1, ann 1 5"), "cosine", **PAPER)
    assert (score["map"], score["auc"]) == pytest.approx((1 / place, 1 - place / 5))
    assert score["recall_at_10"] == (place <= 3)


def test_relevant_items_are_the_liked_ones_and_a_user_without_a_list_is_a_miss():
    train = stream_of("ann a 3, bob a 3, bob b 5, bob c 2, cat a 3")
    test = stream_of("ann b 4, ann c 3, cat b 5, cat b 2, dan b 5")
    score = evaluate_ranking(train, test, "cosine", top=1, rank="prediction")
    assert [score[name] for name in ("users", "users_without_list", "recall_at_1")] == [2, 1, 0.5]
    score = evaluate_ranking(train, test, "cosine", top=1, liked=3)
    assert [score[name] for name in ("users", "users_without_list", "recall_at_1")] == [2, 0, 0.75]


def test_an_area_holds_its_unrated_items_and_only_users_with_a_relevant_one():
    train = replace(stream_of("ann a 3, bob a 3, bob b 4, bob c 5"), areas={"x": ("b", "y", "z")})
    score = evaluate_ranking(train, stream_of("ann y 5, bob q 5"), "cosine", area="x")
    assert (score["users"], score["map"], score["standard_auc"]) == (1, 1 / 2.5, 1 / 4)
    with pytest.raises(InputError, match=r"Nothing to rank.*'x'"):
        evaluate_ranking(train, stream_of("bob q 5"), "cosine", area="x")


@pytest.mark.parametrize("policy", list(POLICIES))
def test_every_policy_is_scored_on_the_list_that_it_recommends(policy):
    stream = generated(4, items=40)
    sim = Simulation(stream, policy).run()
    table = ranking_over_time(sim, [60], Ranking(top=3, relevant="rated"))
    later = stream.to_frame()[60:].groupby("user")["item"].agg(set)
    hits = []
    for user, items in later.items():
        principal = sim.seek(60).principal(user)
        if items - set(principal.ratings):
            hits.append(len(items & set(dict(principal.recommend(3)))) / 3)
    assert table["users"][0] == len(hits)
    assert table["precision_at_3"][0] == pytest.approx(np.mean(hits))


@given(seeds)
def test_each_cell_of_the_grid_is_the_ordinary_policy(seed):
    stream = generated(seed, SCALES[seed % len(SCALES)], events=150, users=25, items=30)
    stream = replace(stream, areas={"half": tuple(map(str, range(15, 33)))})
    sets, area = trustsim.split(stream), [None, "half"][seed % 2]
    ranking = Ranking(area=area, relevant="rated")
    sim, cases, _ = held_out_cases(*sets, POLICIES["cosine"], ranking)
    grid = expert_grid(sim, cases, ranking, [0, 0.6], [0, 2.4])
    assert len(grid) == 4
    for alpha, emphasis, *measures in grid.to_numpy():
        ordinary = evaluate_ranking(
            *sets, "ewcf", **PAPER, area=area, alpha=alpha, emphasis=emphasis
        )
        assert_allclose(measures, [ordinary[name] for name in ranking.measures], atol=1e-12)


def test_replay_scores_lists_on_request_and_says_when_it_samples():
    stream = generated(5, items=60)
    assert "ranking" not in trustsim.run("replay", data=stream).tables
    result = trustsim.run("replay", data=stream, ranking=True, sample=3, checkpoints=2)
    table = result.tables["ranking"]
    assert table[["position", "users_asked"]].to_numpy().tolist() == [[40, 3], [80, 3]]
    assert result.summary["map"][0] == pytest.approx(table["map"].mean())
    assert result.notes == ["Ranking measures are sampled: 3 users a checkpoint."]


def test_the_command_line_gives_the_same_measures(tmp_path, capsys):
    from trustsim.cli.evaluate import evaluate

    stream = generated(6, items=40)
    stream.to_frame().to_csv(file := tmp_path / "ratings.txt", index=False)
    evaluate(data=str(file), split="80%", ranking=True, policy=["ewcf"], as_json=True)
    [row] = json.loads(capsys.readouterr().out)["scores"]
    expected = evaluate_ranking(*trustsim.split(stream), "ewcf")
    assert row == {"policy": "ewcf", "fold": "80%"} | expected


@pytest.mark.parametrize(
    ("area", "policy", "settings", "expected"),
    [
        (None, "cosine", {}, (459, 0.0004, 0.0020, 0.6942, 0.0598)),
        (None, "jcb", {}, (459, 0.0004, 0.0017, 0.6915, 0.0600)),
        (None, "ewcf", {"emphasis": 1}, (459, 0.0004, 0.0009, 0.6966, 0.0607)),
        (None, "ewcf", {}, (459, 0.0004, 0.0009, 0.6943, 0.0589)),
        ("Sci-Fi", "cosine", {}, (389, 0.2252, 0.1928, 0.7276, 0.2392)),
        ("Sci-Fi", "ewcf", {}, (389, 0.2021, 0.1758, 0.7150, 0.2075)),
    ],
)
def test_reference_values_on_u1(data, area, policy, settings, expected):
    u1 = next(trustsim.folds(trustsim.read_ratings(data / "ml-100k" / "u.data", order="file")))
    score = evaluate_ranking(*u1, policy, area=area, **PAPER, **settings)
    names = ("users", "precision_at_5", "precision_at_10", "auc", "map")
    assert [score[name] for name in names] == pytest.approx(expected, abs=0.0005)
