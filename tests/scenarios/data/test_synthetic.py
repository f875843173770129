import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engines.errors import InputError
from scenarios.data.description import describe
from scenarios.data.ratings import read_ratings
from scenarios.data.synthetic import SyntheticCommunity


@pytest.mark.parametrize("seed", range(3))
def test_the_default_resembles_movielens_100k(seed):
    stream = read_ratings("synthetic", seed=seed)
    frame = stream.to_frame()
    early, late = frame[:50_000], frame[50_000:]
    assert stream.source.synthetic
    assert (len(stream), len(stream.user_ids)) == (100_000, 943)
    shares = np.bincount(stream.rating.astype(int))[1:] / len(stream)
    assert shares == pytest.approx([0.061, 0.114, 0.271, 0.342, 0.212], abs=0.035)
    assert np.bincount(stream.item).max() == pytest.approx(583, rel=0.2)
    assert early["user"].nunique() == pytest.approx(491, rel=0.15)
    assert len(set(early["user"]) & set(late["user"])) == pytest.approx(134, rel=0.3)
    tied = frame.duplicated(["user", "timestamp"], keep=False)
    assert tied.mean() == pytest.approx(0.76, abs=0.05)
    items = early.groupby("item")["rating"]
    assert (items.size().between(10, 40) & (items.mean() < 3)).sum() > 80


def test_ratings_follow_true_tastes_which_groups_share():
    community = SyntheticCommunity()
    frame = community.stream().to_frame()
    truth = community.true_ratings(frame["user"], frame["item"])
    assert np.corrcoef(truth, frame["rating"])[0, 1] > 0.65
    users = np.arange(1, 201)
    table = community.true_ratings(users[:, None], np.arange(1, 301))
    likeness = np.corrcoef(table - table.mean(axis=0))
    groups = community.taste_groups(users)
    same = groups[:, None] == groups
    assert likeness[same].mean() > likeness[~same].mean() + 0.5


def test_without_noise_a_rating_is_the_truth_rounded():
    community = SyntheticCommunity(users=20, items=30, ratings=200, noise=0)
    frame = community.stream().to_frame()
    assert (np.rint(community.true_ratings(frame["user"], frame["item"])) == frame["rating"]).all()


def test_the_seed_fixes_everything():
    checksums = [SyntheticCommunity(ratings=5000, seed=n).stream().checksum for n in (1, 2, 1)]
    assert checksums[0] == checksums[2] != checksums[1]


@given(st.integers(1, 30), st.integers(1, 30), st.floats(0, 1), st.integers(1, 9))
def test_any_size_is_exact_with_no_re_ratings(users, items, density, groups):
    ratings = max(users, round(users * items * density))
    stream = SyntheticCommunity(users=users, items=items, ratings=ratings, groups=groups).stream()
    figures = describe(stream)
    assert (figures["events"], figures["users"], figures["re_ratings"]) == (ratings, users, 0)
    assert sorted(sum(stream.areas.values(), ())) == sorted(stream.titles)


@pytest.mark.parametrize(
    "settings", [{"users": 0}, {"ratings": 10**9}, {"items": 10}, {"ratings": 5}, {"user": 9}]
)
def test_impossible_settings_are_refused(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        SyntheticCommunity(**settings)


@pytest.mark.parametrize("user", ["0", "944", "01", "fake-1"])
def test_an_unknown_user_has_no_true_rating(user):
    with pytest.raises(InputError, match="no user"):
        SyntheticCommunity().true_ratings([user], ["1"])
