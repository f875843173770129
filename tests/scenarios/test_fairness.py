from dataclasses import replace

import numpy as np
import pytest

from scenarios.evaluation.fairness import require_fair_test
from tests.streams import generated, stream_of
from trustsim import InputError, Scale, Stream, evaluate, evaluate_ranking, split


def stars(ratings, first=0):
    return Stream.of(np.arange(len(ratings)) + first, ["i"] * len(ratings), ratings)


@pytest.mark.parametrize("score", [evaluate, evaluate_ranking])
def test_training_rows_are_no_test(score):
    stream = generated(0)
    with pytest.raises(InputError, match="20 of the 60 test rows"):
        score(stream.take(slice(80)), stream.take(slice(60, None)))


def test_a_stray_training_row_does_not_spoil_a_large_test():
    stream = stars(np.arange(4000) % 5 + 1)
    assert evaluate(stream.take(slice(2001)), stream.take(slice(2000, None))).events == 2000


def test_rows_without_times_are_compared_by_the_rest():
    with pytest.raises(InputError, match="1 of the 2 test rows"):
        evaluate(stream_of("ann a 1, bob a 4"), stream_of("bob a 4, ann a 2"))


def test_a_split_may_rate_again_alike():
    train, test = split(stream_of("ann a 4, bob a 4, ann a 4, bob a 4"), 0.5)
    assert evaluate(train, test).events == 2


@pytest.mark.parametrize(("times", "plus"), [(20, 0), (2, 0), (1, -1), (0.2, 0)])
def test_two_scales_are_refused_until_one_is_stated(times, plus):
    ratings = np.arange(100) % 5 + 1
    train, test = stars(ratings), stars(ratings * times + plus, 100)
    with pytest.raises(InputError, match=f"1 to 5 in steps of 1.*{test.scale}"):
        evaluate(train, test)
    require_fair_test(*(replace(part, scale=Scale(0, 100)) for part in (train, test)))


def test_a_small_test_need_not_reach_the_ends_of_the_scale():
    assert evaluate(stars(np.arange(100) % 5 + 1), stars([4, 5, 4, 4], 100)).events == 4
