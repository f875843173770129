import numpy as np
import pytest

from trustsim import InputError, Scale


@pytest.mark.parametrize(
    ("ratings", "scale"),
    [
        ([1, 2, 5], Scale(1, 5, 1)),
        ([0.5, 2, 3, 5], Scale(0.5, 5, 0.5)),
        ([0, 0.1, 0.3, 1], Scale(0, 1, 0.1)),
        ([4, 4], Scale(4, 4, 1)),
        ([-10, 0.219, 10], Scale(-10, 10, 0)),
    ],
)
def test_the_scale_of_ratings(ratings, scale):
    assert Scale.of(ratings) == scale


def test_span_and_unit():
    assert (Scale(1, 5, 1).span, Scale(1, 5, 1).unit) == (5, 1)
    assert (Scale(-10, 10).span, Scale(-10, 10).unit) == (20, 4)


def test_snapping_rounds_to_the_grid_and_clips():
    assert Scale(0, 1, 0.1).snap([-3, 0.31, 0.69, 7]).tolist() == [0, 0.3, 0.7, 1]


@pytest.mark.parametrize("ends", [(5, 1, 1), (1, 5, 3), (1, 1, 0), (1, np.inf, 1), (1, 5, -1)])
def test_impossible_scales_are_refused(ends):
    with pytest.raises(InputError):
        Scale(*ends)


def test_continuous_ratings_come_back_as_they_were_given():
    scale, ratings = Scale(-10, 10), (np.arange(-10_000, 10_001) / 1000).tolist()
    assert scale.written(scale.levels(ratings)).tolist() == ratings
