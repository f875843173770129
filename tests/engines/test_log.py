import numpy as np

from engines.store import log
from tests.streams import generated
from trustsim import Simulation


def test_timestamps_that_are_copied_late_are_the_same(monkeypatch):
    stream = generated(1)

    def results():
        sim = Simulation(stream, "trust", half_life="5 seconds").run(until=50)
        sim.append("spam", stream.item_ids[:3], 5, fake=True)
        fork = sim.run().fork()
        fork.extend("new", stream.item_ids, 3, 1000)  # The log's columns grow.
        return fork.community.log.timestamp[: fork.position], fork.answers()["prediction"]

    at_once = results()
    monkeypatch.setattr(log, "FEW_EVENTS", 0)
    np.testing.assert_array_equal(results(), at_once)
