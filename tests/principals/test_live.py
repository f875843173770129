"""Feeding, forking, labels and mixed communities."""

import gc
import pickle
import weakref

import numpy as np
import pandas as pd
import pytest

from principals.prediction.seam import Questions
from tests.streams import generated, stream_of
from trustsim import InputError, Mixed, Policy, Simulation, Stream, register, split
from trustsim.api import POLICIES

EVENTS = [("bob", "a", 4, 10), ("ann", "a", 5, 30), ("bob", "b", 2, 20), ("ann", "b", 3, 40)]


def live(policy="trust", **options):
    return Simulation(Stream.empty(scale=(1, 5, 1)), policy, **options)


def fan(sim):
    yield sim.at(100)
    sim.append("fan", "1", 5)


def test_feeding_pulls_one_event_for_each_step():
    source = iter(EVENTS)
    steps = live().feed(source)
    assert next(steps).prediction is None
    assert next(source) == EVENTS[1]


def test_fed_events_keep_their_order_and_their_times():
    sim = live()
    steps = list(sim.feed(EVENTS))
    assert [step.timestamp for step in steps] == sim.predictions()["timestamp"].tolist()
    assert [step.timestamp for step in steps] == [10, 30, 20, 40]
    assert (steps[-1].prediction, steps[-1].learnt) == (4, ())
    assert (sim.time, sim.genuine().all()) == (4, True)


def test_a_frame_is_fed_by_rows_and_appending_nothing_does_nothing():
    sim = live()
    assert len(list(sim.feed(pd.DataFrame(EVENTS)))) == 4
    sim.append([], [], [])
    sim.seek(1).append("cat", "a", 1)
    assert sim.run().position == 5


def test_times_may_be_dates():
    sim = live()
    list(sim.feed([("a", "x", 1, "2000-01-01"), ("b", "x", 2, pd.Timestamp("2000-01-02"))]))
    sim.append("c", "x", 3, np.datetime64("2000-01-03"))
    sim.append("d", "x", 3)
    days = (sim.predictions()["timestamp"] - 946_684_800) / 86_400
    assert days.tolist() == [0, 1, 2, 2]


@pytest.mark.parametrize(
    "event",
    [
        ("a", "x", 9, 1),
        ("a", "x"),
        (None, "x", 1, 1),
        ("a", "x", "good", 1),
        ("a", "x", 1, "soon"),
        7,
        "ab3",
        (" ", "x", 1, 1),
    ],
)
def test_a_bad_event_is_refused_and_nothing_is_lost(event):
    sim = live()
    with pytest.raises(InputError):
        list(sim.feed([("a", "x", 1, 0), event]))
    list(sim.feed(EVENTS))
    assert len(sim.predictions()) == 5


def test_feeding_goes_on_from_a_stream_and_wakes_processes():
    stream = generated(2)
    rest = stream.to_frame()[60:]
    whole = Simulation(stream, "ewcf", interventions=fan, refresh=25).run().predictions()
    sim = live("ewcf", interventions=fan, refresh=25)
    sim.extend(*(stream.to_frame()[:60][name] for name in rest))
    list(sim.feed(rest.itertuples(index=False)))
    assert sim.predictions().equals(whole)
    assert pickle.loads(pickle.dumps(sim)).predictions().equals(whole)
    assert sim.predictions(start=110).equals(whole[110:])


def test_changing_the_past_keeps_what_was_fed_and_appended():
    sim = Simulation(stream_of("cat a 1"))
    steps = list(sim.feed(EVENTS))
    sim.append("spam", "a", 1, 50, fake=True)
    sim.seek(2).append("dan", "a", 2)
    frame = sim.run().predictions()
    assert frame["user"].tolist() == ["cat", "bob", "dan", "ann", "bob", "ann", "spam"]
    assert frame["timestamp"].tolist() == [0, 10, 10, 30, 20, 40, 50]
    assert sim.community.labels.fake_events().tolist() == [False] * 6 + [True]
    assert [part.user for part in steps[-1].explanation.parts] == ["bob"]


def test_a_fork_with_an_unfinished_process_has_it_too():
    sim = Simulation(generated(2), interventions=fan).run(until=50)
    assert sim.fork().run().predictions().equals(sim.run().predictions())
    assert sim.fork().seek(10).run().predictions().equals(sim.predictions())


def test_a_process_can_try_things_on_a_fork():
    seen = []

    def try_it(sim):
        yield sim.at(50)
        fork = sim.fork()
        fork.append("spam", "1", 5)
        seen.append(len(fork.run().predictions()))

    sim = Simulation(generated(2), interventions=try_it).run()
    assert (seen, sim.position) == ([121], 120)


def test_a_dropped_fork_is_freed_at_once():
    sim = Simulation(generated(2), "ewcf", refresh=25).run(until=50)
    gc.disable()
    try:
        fork = sim.fork().run()
        fork.principal("1").recommend()
        community = weakref.ref(fork.community)
        del fork
        assert community() is None
    finally:
        gc.enable()


def test_labels_belong_to_events():
    sim = Simulation(stream_of("bob a 4, bob b 2, ann a 4")).run()
    sim.append("bob", "c", 5, fake="hijack")
    sim.append("spam", ["d", "c"], 5, fake="other")
    ann, items = sim.principal("ann").number, sim.community.items.numbers("bc")
    asked = Questions([ann], items, [sim.position])
    assert sim.ask(asked)["fake_share"].tolist() == [0, 1]
    assert sim.consult(asked, attack="other").answers["fake_share"].tolist() == [0, 0]
    assert dict(sim.web_of_trust().nodes(data="fake")) == {"bob": False, "ann": False, "spam": True}


def test_nothing_that_is_handed_out_changes_a_later_answer():
    sim = Simulation(generated(2)).run()
    before, trusted = sim.predictions(), sim.principal("1").trust_in("2")
    sim.answers()["prediction"] = 0
    sim.principal("1").trust_engine.earned[:] = 0
    with pytest.raises(ValueError, match="read-only"):
        sim.stream.rating[0] = 1
    assert sim.predictions().equals(before)
    assert sim.principal("1").trust_in("2") == trusted > 0


def test_a_date_after_the_last_rating_is_no_time_for_a_process():
    sim = Simulation(Stream.of([1, 2], [1, 1], [1, 2], [0, 86_400]))
    with pytest.raises(InputError, match="after the last rating, which is from 1970-01-02"):
        sim.at("1999-01-01")
    assert sim.run(until="1999-01-01").finished


def test_shares_are_drawn_by_seed_and_id():
    mixed = Mixed("trust", users={1: "pearson"}, shares={"robust": "30%"}, k=5)

    def policies(users, seed=0):
        sim = Simulation(Stream.of(users, users, np.ones(len(users))), mixed, seed=seed)
        return pd.Series({user: sim.principal(user).policy.name for user in users})

    many = policies(range(2000))
    assert many[1] == "pearson"
    assert (many == "robust").mean() == pytest.approx(0.3, abs=0.03)
    assert policies(range(50, 0, -1)).equals(many[50:0:-1])
    assert not policies(range(2000), seed=1).equals(many)
    assert [member.settings["k"] for member in mixed.members] == [5, 5, 5]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: Mixed("trust", shares={"bias": 0.7, "robust": 0.7}), "at most 100%"),
        (lambda: Mixed("trust", users={1: Mixed("bias")}), "cannot be mixed"),
        (lambda: Mixed("bias", beta=1), "'beta'"),
        (lambda: split(Stream.empty((1, 5, 1))), "no ratings"),
        (lambda: Stream.empty(5), "low, high, step"),
        (lambda: register(Policy("trust", POLICIES["pearson"].trust)), "built-in"),
    ],
)
def test_mistakes_are_named(mistake, message):
    with pytest.raises(InputError, match=message):
        mistake()


@pytest.mark.parametrize("given", [" ann\u00a0b", "ann b\u200b"])
def test_an_id_is_spelt_as_the_readers_spell_it(given):
    sim = Simulation(Stream.of(["ann b", "bob"], [7.0, 7.0], [1, 5])).extend(given, 7, 5)
    assert sim.principal(given).ratings == {"7": 5}
    assert sim.community.users.ids == ["ann b", "bob"]


def test_a_refused_rating_leaves_no_id_behind():
    sim = Simulation(Stream.empty((1, 5, 1)))
    with pytest.raises(InputError, match="blank"):
        sim.extend(["ann", "bob"], ["x", " "], 4)
    with pytest.raises(InputError, match="blank"):
        next(sim.feed([("cat", "", 4, 1)]))
    assert sim.community.users.ids == sim.community.items.ids == []


@pytest.mark.parametrize(
    "times",
    [["86400", "9"], ["1970-01-02", "1970-01-01T00:00:09"], np.array([86_400, 9], "M8[s]")],
)
def test_a_stream_takes_times_as_append_does(times):
    assert Stream.of(["a", "b"], ["x", "x"], [1, 5], times).timestamp.tolist() == [9, 86_400]
    with pytest.raises(InputError, match="Every timestamp"):
        Stream.of(["a", "b"], ["x", "x"], [1, 5], [times[0], None])


def test_a_long_streams_timestamps_are_kept_through_a_fork_and_an_append():
    count = 250_000
    times = 7 * np.arange(count)
    stream = Stream.of(np.arange(count) % 999, np.arange(count), 1 + times % 5, times)
    sim = Simulation(stream, "bias").run(until=120_000)
    fork = sim.fork().run(until=240_000)
    fork.append("new", "new", 3, 5)
    assert (fork.run().predictions()["timestamp"] == np.insert(times, 240_000, 5)).all()
    assert sim.step().timestamp == 7 * 120_000
