import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from tests.streams import generated, seeds, stream_of
from trustsim import (
    EigenTrust,
    InputError,
    MoleTrust,
    Simulation,
    StatedTrust,
    Stream,
    evaluate,
    read_trust,
    shuffled,
)


def said(stream, text):
    """From statements such as "ann bob 0.5", each perhaps with a timestamp."""
    rows = [statement.split() for statement in text.split(",")]
    roles = ["truster", "trustee", "value", "timestamp"]
    return read_trust(pd.DataFrame(rows, columns=roles[: len(rows[0])]), stream)


def dated_at_random(stream, seed):
    rng = np.random.default_rng(seed)
    pairs = rng.integers(9, size=(2, 30))
    columns = {"truster": pairs[0], "trustee": pairs[1], "value": rng.integers(11, size=30) / 10}
    return read_trust(pd.DataFrame(columns | {"timestamp": rng.integers(40, size=30)}), stream)


def predictions(stream, *sources, **options):
    return Simulation(stream, interventions=sources, **options).run().answers()["prediction"]


def test_a_statement_takes_betas_place_in_eq_7():
    stream = stream_of("bob a 5, cat a 2, dan a 1, ann a 4")
    stated = StatedTrust(said(stream, "ann bob 0.9, ann dan 0"))
    sim = Simulation(stream, interventions=[stated], beta=0.3).run()
    assert sim.answers()["prediction"][3] == pytest.approx((0.9 * 5 + 0.3 * 2) / 1.2)
    trust = [sim.principal("ann").trust_in(user) for user in ("bob", "cat", "dan")]
    assert trust == pytest.approx([(0.9 + 0.8) / 2, (0.3 + 0.6) / 2, (0 + 0.4) / 2])


@pytest.mark.parametrize("policy", ["trust", "trust-knn", "trust-topb"])
def test_statements_of_beta_change_nothing(policy):
    stream, options = generated(1), {"policy": policy, "beta": 0.5, "k": 2}
    stated = StatedTrust(said(stream, "1 2 0.5, 3 1 0.5"))
    assert_allclose(predictions(stream, stated, **options), predictions(stream, **options))


def test_a_dated_statement_counts_from_the_next_timestamp_until_it_is_replaced():
    frame = stream_of("bob a 5, ann x 1, cat y 1, cat z 1, cat w 1").to_frame()
    stream = Stream.of(frame["user"], frame["item"], frame["rating"], [10, 20, 30, 40, 50])
    stated = StatedTrust(said(stream, "ann bob 0.8 30, ann bob 0.2 45"))
    sim = Simulation(stream, interventions=[stated]).run()
    trust = [sim.seek(position).principal("ann").trust_in("bob") for position in (5, 2, 3, 4)]
    assert trust == pytest.approx([0.1, 0, 0.4, 0.1])


def test_moletrust_by_hand():
    stream = stream_of(", ".join(f"{user} x 3" for user in "abcdefghz"))
    statements = said(
        stream,
        "z a 1, z b 0.8, z c 0.59, a b 0.1, a d 0.5, b d 0.95, c d 0, c e 1, a f 0.2, d g 0.9, "
        "f g 0.1, d e 1, g h 1, d z 1",
    )
    mole = MoleTrust(statements, depth=3)
    z = Simulation(stream, interventions=[mole], beta=0.05).run(until=8).principal("z")
    expected = {
        "a": 1,
        "b": 0.8,  # a's statement stays inside a level.
        "c": 0.59,
        "d": (1 * 0.5 + 0.8 * 0.95) / 1.8 * 2 / 3,  # c is below the threshold...
        "e": 0.05,  # ...so e keeps beta.
        "f": 0.2 * 2 / 3,
        "g": 0.9 / 3,
        "h": 0.05,  # Too far.
    }
    assert {user: z.trust_in(user) for user in expected} == pytest.approx(expected)


def test_an_author_at_moletrusts_threshold_counts():
    stream = stream_of("a x 3, b x 3, z x 3")
    mole = MoleTrust(said(stream, "z a 0.6, a b 1"))
    assert Simulation(stream, interventions=[mole]).run(until=2).principal("z").trust_in("b") == 0.5


def test_a_user_who_is_only_in_the_test_set_is_served_by_its_statements():
    stated = StatedTrust(said(stream_of("bob a 5, new a 1"), "new bob 1"))
    score = evaluate(stream_of("bob a 5, cat a 1"), stream_of("new a 4"), interventions=(stated,))
    assert score.predictions.tolist() == [5]


@pytest.mark.parametrize("evidence", ["prior", "all"])
def test_a_newcomer_starts_from_the_reputations_of_when_it_joined(evidence):
    stream = generated(2)
    eigentrust = EigenTrust(refresh=5, top=3, pretrusted=[1, 2])
    sim = Simulation(stream, interventions=[eigentrust], evidence=evidence).run(until=52)
    sim.append("new", "unheard of", 3)
    web = Simulation(stream, evidence=evidence).run(until=50).web_of_trust(top=3)
    rank = nx.pagerank(web, personalization={"1": 1, "2": 1}, weight="trust", tol=1e-12)
    newcomer = sim.run().principal("new")
    expected = {user: value / max(rank.values()) / 2 for user, value in rank.items()}
    assert {user: newcomer.trust_in(user) for user in rank} == pytest.approx(expected)


def test_shuffling_keeps_everyones_degrees():
    statements = dated_at_random(generated(3), 3)
    pairs = ["truster", "trustee"]
    real, control = statements.frame, shuffled(statements, seed=1).frame
    assert not real.equals(control)
    assert real.drop(columns="trustee").equals(control.drop(columns="trustee"))
    first = ~real.duplicated(pairs)
    assert sorted(real["trustee"][first]) == sorted(control["trustee"][first])
    assert repr(StatedTrust(statements)) != repr(StatedTrust(shuffled(statements)))


SOURCES = {
    "stated": StatedTrust,
    "mole": MoleTrust,
    "eigen": lambda _: EigenTrust(refresh=11),
}


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("policy", ["trust", "trust-knn"])
@settings(max_examples=5)
@given(seeds, st.integers(1, 119))
def test_stepping_seeking_and_a_shorter_stream_all_agree(source, policy, seed, n):
    stream = generated(seed, users=20)
    start = pickle.loads(pickle.dumps(SOURCES[source](dated_at_random(stream, seed))))
    ran = predictions(stream, start, policy=policy, k=3)
    assert_array_equal(predictions(stream.take(slice(n)), start, policy=policy, k=3), ran[:n])
    sim = Simulation(stream, policy, interventions=[start], k=3)
    for position in (0, n):
        sim.seek(position)
        stepped = [sim.step().prediction for _ in range(position, len(stream))]
        assert_array_equal(np.array(stepped, float), ran[position:])
    assert pickle.loads(pickle.dumps(sim.community)).priors


def test_mistakes_are_refused():
    stream = generated(0)

    def late(sim):
        yield sim.at(10)
        yield from EigenTrust()(sim)

    with pytest.raises(InputError, match="'pearson' has no initial trust"):
        Simulation(stream, "pearson", interventions=[EigenTrust()])
    with pytest.raises(InputError, match="no user 'zed'"):
        Simulation(stream, interventions=[EigenTrust(pretrusted="zed")])
    with pytest.raises(InputError, match="from the start"):
        Simulation(stream, interventions=[late]).run()
    with pytest.raises(InputError, match="read_trust"):
        StatedTrust("trust.txt")
