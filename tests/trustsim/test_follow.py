import json
import subprocess
import sys
import threading
from contextlib import contextmanager

import numpy as np
import pytest

from engines.store.scale import Scale
from scenarios.data.ratings import RATINGS, read_ratings
from scenarios.live.lines import Lines
from scenarios.live.parser import Parser
from tests.streams import generated
from trustsim import InputError, Simulation

COMMAND = [sys.executable, "-m", "trustsim", "follow", "--set", "scale=1,5,1", "--set", "k=2"]
STREAM = generated(1)
LINES = STREAM.to_frame().to_csv(index=False, header=False).splitlines(keepends=True)


@pytest.fixture(scope="module")
def expected():
    return Simulation(STREAM, "trust", k=2).run().predictions()["prediction"].to_numpy()


@contextmanager
def following(*arguments):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*COMMAND, *map(str, arguments)], text=True, bufsize=1, **pipes) as child:
        (watchdog := threading.Timer(300, child.kill)).start()
        try:
            yield child
        finally:
            watchdog.cancel()
            child.kill()


def predictions(lines):
    return np.array([json.loads(line)["prediction"] for line in lines], float)


def test_a_pipe_is_answered_line_by_line_and_its_output_resumes_it(expected, tmp_path):
    with following() as child:
        answered = []
        for line in LINES[:30]:
            child.stdin.write(line)
            answered.append(child.stdout.readline())
        rest, errors = child.communicate("1,1,9,5\n" + "".join(LINES[30:80]).rstrip())
        assert child.returncode == 0
    assert errors.startswith("Standard input, line 31: the rating '9' is not on the scale")
    assert json.loads(answered[0])["reason"] == "nobody else has rated the item"
    (log := tmp_path / "log.jsonl").write_text("".join(answered) + rest)
    with following("--data", log) as child:
        resumed = child.communicate("".join(LINES[80:]))[0]
    np.testing.assert_array_equal(predictions((log.read_text() + resumed).splitlines()), expected)


def test_a_growing_file_resumes_and_outlives_its_replacement(expected, tmp_path):
    path = tmp_path / "live.csv"
    path.write_text("user,item,rating,time\n" + "".join(LINES[:50]) + "bad\n" + LINES[50][:3])
    with following(path, "--data", path) as child:
        assert "Resumed after 50 ratings" in child.stderr.readline()
        with path.open("a") as file:
            file.write(LINES[50][3:] + "".join(LINES[51:90]))
        answered = [child.stdout.readline() for _ in LINES[50:90]]
        (tmp_path / "new").write_text("".join(LINES[90:]))
        (tmp_path / "new").replace(path)
        answered += [child.stdout.readline() for _ in LINES[90:]]
        child.terminate()
        assert (child.communicate(), child.returncode) == (("", ""), 0)
    np.testing.assert_array_equal(predictions(answered), expected[50:])


def parsed(*lines, unrated=None):
    return Parser(RATINGS, Scale(1, 5, 0.5), unrated, None).parse(lines)


@pytest.mark.parametrize(
    "lines",
    [
        ["José,007,3.5,963360000"],
        ["", "Jose\u0301::007::3.5::963360000000"],
        ["José  007 3,5 2000-07-12"],
        ["time;stars;movie;user;text", '12 Jul 2000;3,5;"007";José;"a;b"'],
        ['{"user": "José", "item": "007", "rating": 3.5, "time": "2000-07-12T02:00+02:00"}'],
    ],
)
def test_lines_in_any_form(lines):
    assert parsed(*lines) == ([("José", "007", 3.5, 963_360_000)], [])


@pytest.mark.parametrize(
    ("line", "fault"),
    [
        ("a,x,4", "expected 4 fields"),
        ("a,x,nan,1", "not on the scale"),
        ("a,x,3.2,1", "not on the scale"),
        (",x,4,1", "is empty"),
        ("\ufffd,x,4,1", "encoding="),
        ("a,x,4,01/02/2024", "dayfirst="),
        ("a,x,4,soon", "the timestamp 'soon'"),
    ],
)
def test_a_bad_line_spoils_no_other(line, fault):
    events, faults = parsed(
        "Our ratings today", "a,x,4,1", line, "b,x,0,2", "b,x,5,2", unrated=["0"]
    )
    assert events == [("a", "x", 4, 1), ("b", "x", 5, 2)]
    assert [text[:6] for text in faults] == ["line 1", "line 3"]
    assert fault in faults[1]


@pytest.mark.parametrize(
    "lines",
    [["a,x,TRUE,1", "a,y,\u22121,2"], ['{"user": 7.0, "item": "x", "rating": true, "time": 1}']],
)
def test_lines_read_as_their_file_does(lines, tmp_path):
    (tmp_path / "r").write_text("\n".join(lines), "utf-8")
    rows = read_ratings(tmp_path / "r", scale=(-1, 1, 1)).to_frame().itertuples(index=False)
    assert Parser(RATINGS, Scale(-1, 1, 1), None, None).parse(lines) == ([*rows], [])


def test_lines_are_whole_wherever_the_bytes_are_cut():
    lines = Lines("utf-8")
    found = [line for byte in "\ufeffé\r\nb\nc".encode() for line in lines.cut(bytes([byte]))]
    assert found + lines.cut(b"", final=True) == ["é", "b", "c"]


def test_a_header_without_ratings_stops_it():
    with pytest.raises(InputError, match=r"header on line 1.*no rating column"):
        parsed("user,item,price", "a,x,4")
