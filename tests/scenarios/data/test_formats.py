import bz2
import csv
import gzip
import io
import json
import lzma
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engines.errors import InputError
from scenarios.data.ratings import read_ratings

NAMES = ["user", "item", "rating", "timestamp"]
EVENTS = [["ann", "007", 3.5, 1], ["bob", "7", 0.0, 2], ["ann", "7", 5.0, 3]]
BODY = "ann,007,3.5,1 / bob,7,0,2 / ann,7,5,3"
CLEAN = f"user,item,rating,timestamp / {BODY} / "
JSON_LINES = " / ".join(json.dumps(dict(zip(NAMES, row, strict=True))) for row in EVENTS)
SPELLINGS = {
    "clean": CLEAN,
    "no header": BODY,
    **{f"separator {s!r}": CLEAN.replace(",", s) for s in ("\t", ";", "::", "|", ", ")},
    **{f"bare {s!r}": BODY.replace(",", s) for s in ("\t", ";", "::", " ", "   ", " , ")},
    "aligned": " ann  007\t3.5 1  /   bob 7    0 2 / ann 7 5 3 ",
    "decimal commas": BODY.replace(",", ";").replace(".", ","),
    "decimal commas and spaces": BODY.replace(",", " ").replace(".", ","),
    "quoted": '"ann","007","3,5","1" / "bob","7","0","2" / "ann","7","5","3"',
    "quoted and spaced": '"ann", "007", "3.5", 1 / "bob", "7", 0, 2 / "ann",  "7", 5, 3',
    "crlf": CLEAN.replace(" / ", "\r\n"),
    "cr": CLEAN.replace(" / ", "\r"),
    "bom": "\ufeff" + BODY,
    "blank rows": " / ,,, / " + CLEAN.replace(" / ", " /  / ,,, /    / , / "),
    "trailing separators": BODY.replace(" / ", ", / ") + ",",
    "title": "Our ratings, 2024 /  / " + CLEAN,
    "padded title": "Ratings,,, / Exported,2024-01-01,, / " + CLEAN,
    "title and no header": "Our ratings / " + BODY,
    "separator hint": "sep=; / " + CLEAN.replace(",", ";"),
    "MovieLens names": "userId,movieId,rating,timestamp / " + BODY,
    "RecBole names": "user_id:token,item_id:token,rating:float,timestamp:float / " + BODY,
    "Amazon names": "reviewerID,asin,overall,unixReviewTime / " + BODY,
    "typed names": "USER ID , Item-Id,Rating (0-5), Time / " + BODY,
    "other order": ",time,rating,item,user / 0,1,3.5,007,ann / 1,2,0,7,bob / 2,3,5,7,ann",
    "reviews": 'user,item,text,rating,time / ann,007,"a, / b",3.5,1 / bob,7,,0,2 / ann,7,5",5,3',
    "stray quotes": (
        'user,item,text,rating,time / ann,007,"Best,3.5,1 / bob,7,,0,2 / ann,7,5",5,3'
    ),
    "stray quotes and tabs": (
        'user\titem\ttext\trating\ttime / ann\t007\t"Best\t3.5\t1 / bob\t7\t\t0\t2 / '
        'ann\t7\t5"\t5\t3'
    ),
    "quotes and bars": '"ann"|"007"|3.5|1 / "bob"|"7"|0|2 / "ann"|"7"|5|3',
    "spaced names": "User Email,Item Code,Rating Given,Rating Date / " + BODY,
    "counts and comments": "% bip unweighted / 2 / 3 / " + BODY.replace(",", "\t"),
    "a long review": CLEAN.replace(" / ", ",text / ", 2)
    .replace("1,text", f'1,"{"a, " * 50_000}"')
    .replace(",2 / ", ",2, / ")
    .replace(",3 / ", ",3, / "),
    "json with odd spare fields": JSON_LINES.replace("1}", '1, "x": NaN}').replace(
        "2}", '2, "x": ["a", 1]}'
    ),
    "json of mixed types": JSON_LINES.replace('"7"', "7", 1).replace("3.5", '"3.5"'),
    "json after a join": JSON_LINES.replace('"7"', "7.0", 1).replace('"7"', "7"),
    "json of variants": JSON_LINES.replace('"item"', '"asin": "v", "parent_asin"'),
    "json lines": JSON_LINES,
    "json lines with gaps": "\ufeff" + JSON_LINES.replace(" / ", "\r\n\r\n"),
}


def events(source, **options):
    return read_ratings(source, **options).to_frame().to_numpy().tolist()


@pytest.mark.parametrize("text", SPELLINGS.values(), ids=SPELLINGS)
def test_every_spelling_gives_the_clean_result(write, text):
    path = write(text)
    assert events(path) == EVENTS


@pytest.mark.parametrize("packing", [gzip, bz2, lzma])
@pytest.mark.parametrize("text", [CLEAN, JSON_LINES], ids=["csv", "json"])
def test_compressed_files(write, packing, text):
    path = write(text)
    path.write_bytes(packing.compress(path.read_bytes()))
    assert events(path) == EVENTS


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        (",Up,Jaws / ann,3, / bob,4,1", None),
        ("Our class / Name;Up;Jaws / ann;3;NA / bob;4;1 / cat;;", None),
        (",Up,Jaws,Mean / ann,3,,3 / bob,4,1,2.5 / Total,7,1, / Average,3.5,1,", None),
        ("film,ann,bob / Up,3,4 / Jaws,-,1", "matrix"),
    ],
)
def test_a_matrix(write, text, columns):
    found = sorted(row[:3] for row in events(write(text), columns=columns))
    assert found == [["ann", "Up", 3], ["bob", "Jaws", 1], ["bob", "Up", 4]]


def test_a_pivoted_frame_and_its_file(tmp_path):
    long = pd.DataFrame({"userId": [1, 2, 2, 3], "movie": [7, 8, 9, 7], "rating": [1, 2, 3, 4]})
    wide = long.pivot(index="userId", columns="movie", values="rating")
    wide.to_csv(tmp_path / "wide.csv")
    assert events(wide) == events(tmp_path / "wide.csv") == events(long)
    assert events(long.pivot_table("rating", "userId", "movie", margins=True)) == events(long)


def test_parquet_dataframes_and_zips(tmp_path):
    frame = pd.DataFrame(EVENTS, columns=NAMES)
    frame.astype({"user": "category"}).to_parquet(tmp_path / "r.parquet")
    with zipfile.ZipFile(tmp_path / "r.zip", "w") as archive:
        archive.writestr("mine.csv", frame.to_csv())
    frames = frame, pd.DataFrame(EVENTS), frame.set_index(["user", "item"]), frame.astype(object)
    (parts := tmp_path / "parts").mkdir()
    (parts / "_SUCCESS").touch()
    frame[:1].to_parquet(parts / "0.parquet")
    frame[1:].to_parquet(parts / "1.parquet")
    for source in (parts, tmp_path / "r.parquet", tmp_path / "r.zip", *frames):
        assert events(source) == EVENTS


def test_spaces_around_text_never_count(tmp_path, write):
    padded = pd.DataFrame(EVENTS, columns=NAMES).map(lambda cell: f" {cell}\u00a0")
    padded.astype({"item": "category"}).to_parquet(tmp_path / "r.parquet")
    lines = write(padded.to_json(orient="records", lines=True))
    assert events(padded) == events(tmp_path / "r.parquet") == events(lines) == EVENTS
    with pytest.raises(InputError, match="row 0: the rating is empty"):
        read_ratings(padded.assign(rating=" "))


def test_dataframe_ids_become_text_and_short_floats_stay_round():
    frame = pd.DataFrame({"user": [1, "1"], "item": [2.0, 1e15], "rating": np.float32([0.1, 0.2])})
    assert events(frame) == [["1", "2", 0.1, 0], ["1", "1000000000000000", 0.2, 1]]


@pytest.mark.parametrize("column", NAMES)
def test_a_gap_in_a_dataframe_names_its_row(column):
    frame = pd.DataFrame(EVENTS, columns=NAMES, index=[10, 20, 30])
    frame[column] = frame[column].mask(frame.index == 20)
    with pytest.raises(InputError, match=f"row 20: the {column} is empty"):
        read_ratings(frame)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_encodings_are_asked_for(write, encoding):
    path = write("José,i,4", encoding=encoding)
    with pytest.raises(InputError, match="encoding="):
        read_ratings(path)
    assert events(path, encoding=encoding) == [["José", "i", 4, 0]]


@pytest.mark.parametrize(
    "columns",
    [
        "user,item,_,_,rating,timestamp",
        ["user", "movie", "genre", None, "Rating", "time"],
        {"user": 0, "item": 1, "rating": 4, "timestamp": 5},
        "user=0, item=1, rating=4, time=5",
    ],
)
@pytest.mark.parametrize("header", ["", "a,b,c,d,e,f / "])
def test_columns_by_position(write, columns, header):
    assert events(write(header + "u,i,8,9,4,7"), columns=columns) == [["u", "i", 4, 7]]


def test_columns_by_name_override_the_usual_names(write):
    path = write("Who,user,rating,mark,time / a,b,1,2,3")
    columns = {"user": "who", "item": "user", "rating": "Mark", "timestamp": None}
    assert events(path, columns=columns) == [["a", "b", 2, 0]]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ("user,item", "no rating column"),
        ("user,item,_,_,rating", "position 4"),
        ("user,user,item,rating", "could each be the user"),
        ({"ratng": 2}, "Did you mean 'rating'"),
        ({"timestamp": "when"}, "no timestamp column"),
        ({"user": 0, "item": 0}, "two roles"),
        ({"user": 1.5}, "a name or a position"),
        (4, "a list of roles"),
    ],
)
def test_bad_columns(write, columns, message):
    with pytest.raises(InputError, match=message):
        read_ratings(write(CLEAN), columns=columns)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        (" / ,,, / ", "is empty"),
        ("user,item,rating", "a header and no rows"),
        ("1,2,3,4,5,2000-07-12", "'1', '2', '3', '4', '5', '2000-07-12'.*columns="),
        ("user,item,price / u,i,4", "no rating column"),
        ("who,what,mark / u,i,4", "columns="),
        ("user,item,rating,date,time / u,i,4,2000-07-12,10:00", "could each be the timestamp"),
        ("u,i,4,1 /  / ,,, / v,i,,2", "line 4: the rating is empty"),
        ("u,i,four,1 / v,i,4,2", "line 1: the rating 'four' is not a number"),
        ("u,i,n/a / v,j,4", "line 1: the rating 'n/a' is not a number"),
        ("u,i,4 / v,i,NaN", "line 2: the rating 'NaN' is not a number"),
        ("u,i,4 / v,i,1e999", "line 2: the rating '1e999' is not a number"),
        ("u;i;1,234", "decimal comma or thousands"),
        (",7,4 / u,8,4", "line 1: the user is empty"),
        ("u,i,4 /   / v,i,x /  /   / ", "line 3: the rating 'x'"),
        ("u,i,4 / ,i,4", "line 2: the user is empty"),
        ("u,i,4,1 / v,i,4,2 / w,i,4", "line 3: expected 4 fields and found 3"),
        ("user,item,rating / u,i,3,5", "line 2: expected 3 fields and found 4"),
        ("u,i,4 / user,item,rating / v,i,4", "line 1: data stands above the header"),
        ('user,item,rating,text / u,i,4,"a / b" / v,i,x,c', "line 4: the rating 'x'"),
        ('user,item,rating,text / u,i,4,"open, / v,i,4,lost', "line 2: a quote is left open"),
        ('u,"i / j",4 / v,k,4 / w,k,3', "line 1: the item .* holds a line break"),
        (JSON_LINES + ' /  / {"user": "u", "item": "i"}', "line 5: the rating is empty"),
        (JSON_LINES.replace("0.0", "NaN"), "line 2: the rating 'NaN' is not a number.*unrated="),
        ("My Rating,Book Id,ISBN / 4,901,0123", "has no user column"),
        ("7: / 1,3,2005-01-06 / 2,5,2005-02-13", "write the item on every row"),
        ("who,a,b / 1,2,3 / 2,3,4", "'matrix'"),
        (",a,b / u,1, / v,,2 / w,1,2,3", "line 4: expected 3 fields"),
        (JSON_LINES[:-3], "line 3: .* not a whole JSON object"),
        ('[{"user": 1}]', "JSON array"),
        ("PK\x03\x04", "workbook"),
        ("PAR1", "Parquet"),
    ],
)
def test_a_bad_file_names_its_cause(write, text, message):
    with pytest.raises(InputError, match=rf"r\.csv.*{message}"):
        read_ratings(write(text))


def test_half_a_gzip(tmp_path):
    (tmp_path / "r.gz").write_bytes(gzip.compress(b"u,i,4\n" * 99)[:-9])
    with pytest.raises(InputError, match="Cannot read"):
        read_ratings(tmp_path / "r.gz")


def test_a_fault_far_down_a_file_has_its_line(write):
    with pytest.raises(InputError, match="line 60001: the rating 'x'"):
        read_ratings(write(f"{'u' * 80}::i::4 / " * 60_000 + "u::i::x"))


IDS = st.text("aZ09é迭 ,;:|\"'<=[.-", min_size=1, max_size=6).map(str.strip).filter(bool)
ROWS = st.lists(
    st.tuples(IDS, IDS, st.integers(-20, 20).map(lambda n: n / 2), st.integers(10**9, 10**9 + 5)),
    min_size=1,
    max_size=12,
)


@settings(max_examples=150)
@given(ROWS, st.sampled_from(",;\t"), st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]))
def test_what_is_written_is_read(tmp_path_factory, rows, separator, quoting):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=quoting).writerows([NAMES, *rows])
    path = tmp_path_factory.getbasetemp() / "written.csv"
    path.write_bytes(text.getvalue().encode())
    expected = [list(row) for row in sorted(rows, key=lambda row: row[3])]
    assert events(path) == expected
    pd.DataFrame(rows, columns=NAMES).to_json(path, orient="records", lines=True)
    assert events(path) == expected


PIECES = [*',,,;\t \n\n"|:-/.{}#\0é', "::", "1", "4", "u", "1e5", "2000-07-12", "user,item,rating"]


@settings(max_examples=300)
@given(st.sampled_from(["", "u,i,4,", JSON_LINES[:30]]), st.lists(st.sampled_from(PIECES)))
def test_any_text_gives_a_stream_or_a_message(tmp_path_factory, start, pieces):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_bytes((start + "".join(pieces)).encode())
    try:
        stream = read_ratings(path)
    except InputError as error:
        message = str(error)
        assert "any.csv" in message
    else:
        assert stream.scale.holds(stream.rating).all()


def test_only_a_runs_own_file_loses_the_apostrophes_that_guard_its_ids(write):
    text = "user,item,rating,timestamp,fake / '-a,''=b,4,1,0 / 'c,'@d,5,2,1"
    assert events(write(text)) == [["-a", "'=b", 4, 1], ["'c", "@d", 5, 2]]
    assert events(write(text.replace("fake", "note")))[0][0] == "'-a"
