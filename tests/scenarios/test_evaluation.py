import pytest

from scenarios.reproduction import reproduce
from tests.streams import generated, stream_of
from trustsim import InputError, evaluate, folds, read_ratings, split


def test_training_is_a_snapshot_in_which_later_ratings_count():
    train = stream_of("ann a 1, ann a 4, bob a 4, bob b 2")
    score = evaluate(train, stream_of("ann b 5, ann b 5"), transpose=False)
    assert (score.mae, score.rmse, score.coverage) == (2, 2, 1)  # 4 + (2 - 3), both times.


def test_equal_weights_go_to_the_numerically_lower_id():
    train = stream_of("1 a 3, 10 a 3, 10 b 5, 9 a 3, 9 b 1")
    assert evaluate(train, stream_of("1 b 1"), k=1, aggregate="eq4").mae == 0


def test_unknown_users_and_items_are_uncovered_and_counted():
    train = stream_of("ann a 4, bob a 4, bob b 2")
    score = evaluate(train, stream_of("ann b 3, eve b 3, ann z 3, eve z 3"))
    assert (score.events, score.coverage, score.participation) == (4, 0.25, {1: 1})
    assert sum(score.uncovered.values()) == 3


def test_folds_and_splits_partition_the_stream():
    stream = generated(0)
    assert [(len(train), len(test)) for train, test in folds(stream, 3)] == [(80, 40)] * 3
    assert list(folds(stream, 3))[1][1].rating.tolist() == stream.rating[40:80].tolist()
    assert [len(part) for part in split(stream, "75%")] == [90, 30]
    with pytest.raises(InputError, match="read_ratings"):
        folds(stream.to_frame())
    with pytest.raises(InputError, match="nothing to train on"):
        split(stream, 0)


@pytest.mark.usefixtures("data")
def test_the_papers_tables():
    tables = reproduce(read_ratings("ml-100k", order="file"))
    assert tables["worked_example"]["ours"].tolist() == pytest.approx(
        [1, 2, 4, 4.0714, 4.4286, 0.8889, 0.7103, 0.9479, 0.7912, 18], abs=5e-5
    )
    for name in ("table_3", "table_4", "table_7"):
        for row in tables[name].itertuples():
            assert row.mae == pytest.approx(row.paper_mae, abs=0.0015)
            points = 0.3 if row.policy == "trust-to" else 0.1
            assert row.coverage == pytest.approx(row.paper_coverage, abs=points / 100)
    assert tables["table_5"]["predictions"].tolist() == [
        *(41, 52, 96, 65, 19714),
        *(4119, 4020, 3686, 2863, 1575),
        *(4268, 3714, 3029, 2345, 1500),
    ]
