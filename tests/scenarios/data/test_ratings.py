import json
import tracemalloc

import numpy as np
import pandas as pd
import pytest

from engines.errors import InputError
from engines.store.scale import Scale
from scenarios.data import table
from scenarios.data.description import describe
from scenarios.data.ratings import read_ratings
from scenarios.scripts.replay import Replay


def test_events_replay_by_time_unless_file_order_is_asked_for(write):
    path = write("u,b,4,978300761 / u,a,5,978300760")
    frame = read_ratings(path).to_frame()
    assert frame["item"].tolist() == ["a", "b"]
    assert frame["timestamp"].tolist() == [978300760, 978300761]
    in_file_order = read_ratings(path, order="file")
    assert in_file_order.item_ids.tolist() == ["b", "a"]
    assert not in_file_order.source.timed


@pytest.mark.parametrize("name", ["0120735", "NA", "null", "1e5", "<script>", "=1+1", "[bold]"])
def test_ids_are_spelt_as_in_the_file(write, name):
    stream = read_ratings(write(f"{name}::{name}::9::1 / 1::120735::3::2"))
    assert stream.user_ids.tolist() == [name, "1"]
    assert stream.item_ids.tolist() == [name, "120735"]


@pytest.mark.parametrize(("text", "expected"), [("u,i,0", [0]), ("u,i,3 / v,j,3", [3, 3])])
def test_one_event_a_zero_and_equal_ratings_are_sound(write, text, expected):
    stream = read_ratings(write(text))
    assert stream.rating.tolist() == expected
    assert stream.scale.span > 0
    assert describe(stream)["mean_rating"] == expected[0]


def test_the_description_counts_re_ratings_and_ties(write):
    figures = describe(read_ratings(write("Title / u,i,4,1 / u,i,1.5,2 / v,j,2,2")))
    expected = {"events": 3, "users": 2, "items": 2, "re_ratings": 1, "density": 0.5, "ties": 1}
    assert json.loads(json.dumps(figures)).items() >= expected.items()
    assert figures["last_time"] == "1970-01-01T00:00:02Z"
    assert figures["notes"][:2] == [
        "Read as text separated by commas, with no header.",
        "Skipped line 1, above the table: 'Title'.",
    ]


@pytest.mark.parametrize(
    ("text", "stated", "expected"),
    [
        ("u,i,1 / v,j,3", (1, 5), Scale(1, 5, 1)),
        ("u,i,1 / v,j,3.5", (0.5, 5), Scale(0.5, 5, 0.5)),
        ("u,i,1 / v,j,3", (0, 5, 0), Scale(0, 5)),
        ("u,i,1 / v,j,3", Scale(1, 10, 1), Scale(1, 10, 1)),
    ],
)
def test_a_stated_scale(write, text, stated, expected):
    assert read_ratings(write(text), scale=stated).scale == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"scale": (1, 4)}, "r.csv, line 2: the rating '4.5' is not on the scale"),
        ({"scale": (1, 5, 1)}, "r.csv, line 2: the rating '4.5' is not on the scale"),
        ({"scale": (5, 1)}, "low <= high"),
        ({"scale": 5}, "A scale is"),
        ({"order": "random"}, "Unknown order"),
        ({"order": "time"}, "no timestamps"),
        ({"encoding": "morse"}, "Unknown encoding"),
    ],
)
def test_bad_options(write, options, message):
    with pytest.raises(InputError, match=message):
        read_ratings(write("u,i,1 / v,j,4.5"), **options)


def test_too_many_ratings_are_refused(write, monkeypatch):
    monkeypatch.setattr(table, "MOST_EVENTS", 1)
    with pytest.raises(InputError, match="more than 1 rows"):
        read_ratings(write("u,i,1 / v,j,4"))


@pytest.mark.parametrize(("grouped", "other"), [("user", "item"), ("item", "user")])
def test_grouped_rows_without_times_are_shuffled(grouped, other):
    rows = np.arange(200)
    frame = pd.DataFrame({grouped: rows // 20, other: rows % 5, "rating": rows})
    stream = read_ratings(frame)
    assert f"grouped by {grouped}" in stream.source.notes[-1]
    assert sorted(stream.rating) == rows.tolist() != stream.rating.tolist()
    assert read_ratings(frame).checksum == stream.checksum != read_ratings(frame, seed=1).checksum
    assert read_ratings(frame, order="file").rating.tolist() == rows.tolist()
    re_ratings = stream.to_frame().groupby(["user", "item"])["rating"]
    assert re_ratings.is_monotonic_increasing.all()


def test_a_bursty_stream_without_times_keeps_its_order():
    frame = read_ratings("synthetic").to_frame().drop(columns="timestamp")
    assert read_ratings(frame).to_frame()[frame.columns].equals(frame)


def test_memory_follows_the_ratings_not_the_users(write):
    path = write("".join(f"u{n // 2},i{n % 50_000},{n % 5},{n}\n" for n in range(300_000)))
    tracemalloc.start()
    stream = read_ratings(path)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert len(stream.user_ids) == 150_000
    assert peak < 200 * len(stream)


def stars_and(*others):
    ratings = [*[1, 2, 3, 4, 5] * 20, *others]
    return pd.DataFrame({"user": range(len(ratings)), "item": "i", "rating": ratings})


@pytest.mark.parametrize("strays", [[55], [11], [99, 99, 99], [-9], [44, 55]])
def test_a_stray_rating_does_not_set_the_scale(strays):
    with pytest.raises(InputError, match=f"'{strays[0]}' is far from the usual 1 to 5"):
        read_ratings(stars_and(*strays))
    assert len(read_ratings(stars_and(*strays), scale=(-9, 99))) == 100 + len(strays)


@pytest.mark.parametrize(("others", "high"), [([8], 8), ([10] * 30, 10)])
def test_near_or_common_ratings_are_no_strays(others, high):
    assert read_ratings(stars_and(*others)).scale == Scale(1, high, 1)


def test_times_are_not_taken_for_ratings(write):
    with pytest.raises(InputError, match="looks like a timestamp"):
        read_ratings(write("1,1,1500000000 / 2,1,1500000007"))


def test_peers_rate_each_other(write):
    assert read_ratings(write("source,target,rating / a,b,1 / b,a,2"), peers=True).source.peers
    assert not read_ratings(write("a,b,1 / b,a,2")).source.peers
    with pytest.raises(InputError, match="no id is both"):
        read_ratings(write("a,x,1 / b,y,2"), peers=True)


@pytest.mark.parametrize("code", [0, -1, 99])
def test_a_spike_may_mean_unrated(code):
    frame = stars_and(*[code] * 60)
    with pytest.raises(InputError, match=f"spike at {code}: 60 of its 160.*unrated={code}.*scale="):
        read_ratings(frame)
    stream = read_ratings(frame, unrated=code)
    assert (len(stream), stream.rating.mean(), stream.scale) == (100, 3, Scale(1, 5, 1))
    assert "Left out 60 unrated rows." in stream.source.notes
    assert len(read_ratings(frame, scale=(-1, 99))) == len(read_ratings(frame, strict=False)) == 160


def test_zero_is_a_rating_like_the_others_where_it_is_no_spike():
    assert read_ratings(stars_and(*[0] * 25)).scale == Scale(0, 5, 1)


def test_unrated_rows_are_left_out_on_request_and_errors_keep_their_lines(write):
    text = "a,x,5 / b,x,NULL / c,x, / b,y,2"
    with pytest.raises(InputError, match=r"line 2: the rating 'NULL'.*unrated="):
        read_ratings(write(text))
    assert Replay(data=write(text), unrated="null").stream().rating.tolist() == [5, 2]
    with pytest.raises(InputError, match="line 5: the rating 'x'"):
        read_ratings(write(text + " / d,y,x"), unrated="NULL")
    with pytest.raises(InputError, match="no ratings"):
        read_ratings(write(text), unrated="NULL,5,2")


@pytest.mark.parametrize("counts", [[1, 1, 1, 1], [4] * 30, [1, 2, 7, 30, 45, 400, 9000]])
def test_counts_are_not_ratings_unless_a_scale_says_so(counts):
    frame = pd.DataFrame({"user": range(len(counts)), "item": "i", "rating": counts})
    with pytest.raises(InputError, match=r"counts, not ratings.*scale="):
        read_ratings(frame)
    assert len(read_ratings(frame, scale=(0, 9000))) == len(counts)


def test_amazons_products_are_not_taken_for_users(write):
    path = write("B00ABCDE12,A3FIRSTBUYER,5,1500000000 / 012345678X,AOTHERBUYER1,4,1500000009")
    with pytest.raises(InputError, match="columns='item,user,rating,timestamp'"):
        read_ratings(path)
    assert read_ratings(path, columns="item,user,rating,timestamp").user_ids[0] == "A3FIRSTBUYER"


@pytest.mark.parametrize("timed", [True, False])
def test_many_copies_need_a_decision(timed):
    once = stars_and().assign(**{"time": range(100)} if timed else {})
    twice = pd.concat([once, once], ignore_index=True)
    with pytest.raises(InputError, match=r"100 of the 200 rows.*row 100.*copies='drop'"):
        read_ratings(twice)
    assert read_ratings(twice, copies="drop").checksum == read_ratings(once).checksum
    assert len(read_ratings(twice, copies="keep")) == 200
    assert len(read_ratings(twice[:102])) == 102


def test_one_date_on_grouped_rows_is_no_time():
    rows = np.arange(60)
    frame = pd.DataFrame({"user": rows // 20, "item": rows % 20, "rating": rows % 5})
    dated = frame.assign(date="2024-05-01")
    assert read_ratings(dated).checksum == read_ratings(frame).checksum
    assert read_ratings(dated, order="time").source.timed


def test_accents_and_spaces_make_one_id_however_they_are_stored(write):
    text = "Jos\u00e9 Lee,a,1 / Jose\u0301\u00a0Lee,b,2 / \u200bJos\u00e9 Lee,c,2"
    assert read_ratings(write(text)).user_ids.tolist() == ["Jos\u00e9 Lee"]


def test_a_scenario_that_has_run_on_doubtful_ratings_still_runs(write):
    path = write("a,x,1 / b,x,1 / " * 4)
    checksum = read_ratings(path, strict=False).checksum
    assert len(Replay(data=path, checksum=checksum).stream()) == 8
