import numpy as np
import pytest

from engines.store.scale import Scale
from principals.simulation import Simulation
from principals.stream import Stream
from scenarios.data.synthetic import SyntheticCommunity

STARS = Scale(1, 5, 1)
POLICIES = ["bias", "calibrated", "robust"]
FAKES = [f"fake {number}" for number in range(20)]


@pytest.fixture(scope="module")
def stream():
    return SyntheticCommunity(users=300, items=100, ratings=6000).stream()


def quarantine(sim, users):
    sim.community.quarantine(sim.community.users.numbers(users))


def test_bias_by_hand():
    stream = Stream.of(list("abab"), list("xxyy"), [5, 2, 4, 1], scale=STARS)
    a, x = 2 / 6, 2 / 4
    b, y = (2 - 5 - x) / 6, (4 - 3.5 - a) / 4
    predictions = Simulation(stream, "bias").run().answers()["prediction"]
    assert predictions == pytest.approx([3, 5, 3.5 + a, 11 / 3 + b + y])


def test_a_second_rating_replaces_the_first():
    stream = Stream.of(list("aab"), list("xxx"), [5, 2, 3], scale=STARS)
    # Only the 2 is left: in the mean, and in x's offset, where it met a mean of 5 and a's 2 / 6.
    explanation = Simulation(stream, "bias").seek(2).principal("b").explain("x")
    assert explanation.base == pytest.approx(2 + (2 - 5 - 2 / 6) / 4)


@pytest.mark.parametrize("policy", POLICIES)
def test_quarantine_undoes_an_attack_from_then_on(stream, policy):
    def attack(sim):
        yield sim.at(3000)
        for item in ("50", "new"):
            sim.append(FAKES, item, 5, fake=True)
        sim.append(FAKES, "50", 4, fake=True)
        sim.append("1", "elsewhere", 3)
        quarantine(sim, FAKES[:5])
        sim.append(FAKES[:5], "50", 5, fake=True)
        quarantine(sim, FAKES)
        sim.append(FAKES, "50", 5, fake=True)

    sim = Simulation(stream, policy, interventions=[attack]).run()
    latecomer = sim.principal(stream.user_ids[-1])

    def offsets(position):
        sim.seek(position)
        bases = [latecomer.explain(item).base for item in ("50", "new", "unrated")]
        return np.subtract(bases[:2], bases[2])

    sim.community.items.enter(["unrated"])
    sim.community.enrol()
    sim.community.ledgers[0].extend()
    before = offsets(3000)
    assert (offsets(3040) > before + 0.05).all()
    assert offsets(3061)[1] > 0.05
    assert offsets(3066) == pytest.approx(before)
    assert offsets(3086) == pytest.approx(before)


@pytest.mark.parametrize("policy", POLICIES)
def test_quarantine_takes_ratings_out_of_the_mean(policy):
    def expel(sim):
        yield sim.at(3)
        quarantine(sim, ["b"])

    stream = Stream.of(list("abbbc"), list("wxxyz"), [2, 4, 5, 5, 1], scale=STARS)
    newcomer = (sim := Simulation(stream, policy, interventions=[expel]).run()).principal("c")
    means = [sim.seek(position) and newcomer.predict("z") for position in range(5)]
    assert means == pytest.approx([3, 2, 3, 2, 2])
