import pytest

import trustsim
from scenarios.framework.loading import SCENARIOS
from scenarios.sweeps.cells import Grid
from trustsim.estimates import Counts, seconds_of_run, seconds_of_sweep, warn_if_long


@pytest.fixture(scope="module")
def stream():
    return trustsim.read_ratings("synthetic")


@pytest.mark.parametrize("name", SCENARIOS)
def test_only_audits_and_tournaments_are_long_at_the_usual_size(stream, name):
    seconds = seconds_of_run(trustsim.load_scenario(name), stream)
    assert seconds > 0
    assert (seconds > 30) == (name in ("audit", "tournament"))


def test_popular_items_cost_more_than_as_many_ratings_spread_thin():
    users, trust = [*range(1_000)] * 2, trustsim.POLICIES["trust"]
    thin, popular = (
        Counts.of(trustsim.Stream.of(users, items, [1, 5] * 1_000))
        for items in (range(2_000), [0] * 1_000 + [1] * 1_000)
    )
    assert (thin.visits, popular.visits) == (1_000, 1_000_000)
    assert thin.seconds(trust, 1) < popular.seconds(trust, 1)


def test_a_sweep_costs_its_cells(stream):
    sweep = trustsim.load_scenario("attack", data=stream, sweep={"seeds": 300})
    grid = Grid(sweep, sweep.sweep)
    assert seconds_of_sweep(grid, grid.cells) == pytest.approx(300 * seconds_of_run(sweep, stream))
    assert seconds_of_sweep(grid, []) == 0


@pytest.mark.parametrize(
    ("cpu_seconds", "cores", "words"),
    [(59, 1, ""), (300, 16, ""), (300, 1, "roughly 5 minutes"), (18_000, 1, "roughly 5 hours")],
)
def test_only_a_long_run_is_announced(caplog, cpu_seconds, cores, words):
    warn_if_long(cpu_seconds, cores, trustsim.load_scenario("tournament"))
    assert len(caplog.messages) == bool(words)
    assert all(words in text and "fewer `seeds`" in text for text in caplog.messages)
