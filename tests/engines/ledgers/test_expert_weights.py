import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_array_equal

from tests.streams import generated, stream_of, streams
from trustsim import InputError, Simulation, Stream, evaluate, experts

GOLDEN = (5**0.5 - 1) / 2


def predictions(stream, policy, **settings):
    return Simulation(stream, policy, **settings).run().answers()["prediction"]


def in_areas(stream, **areas):
    return Stream(**(vars(stream) | {"areas": areas}))


# Ann and Bob each share one item with Eve, so both have a cosine of 1 with her.
TRAIN = in_areas(
    stream_of("ann a 5, ann b 3, bob a 1, ann x 4, bob y 2, eve x 3, eve y 3"), films=("a", "b")
)


@pytest.mark.parametrize("emphasis", [0, 1, 2.4])
def test_eq_7_by_hand(emphasis):
    score = evaluate(TRAIN, stream_of("eve a 3"), "ewcf", area="films", emphasis=emphasis)
    bob = GOLDEN**emphasis
    assert score.predictions[0] == pytest.approx((5 + bob * 1) / (1 + bob))


def test_a_user_outside_the_area_takes_the_floor():
    sim = Simulation(TRAIN, "ewcf", area="films", emphasis=1, refresh=7).run()
    assert sim.principal("ann").trust_in("eve") == pytest.approx(GOLDEN / 2)


@given(streams)
def test_no_emphasis_is_the_plain_policy(stream):
    for weighted, plain in (("ewcf", "cosine"), ("trust-expert", "trust")):
        flat = predictions(stream, weighted, emphasis=0, refresh=7)
        assert_array_equal(flat, predictions(stream, plain))


@pytest.mark.parametrize("policy", ["ewcf", "jcb"])
def test_all_are_equal_until_the_first_refresh(policy):
    stream = generated(1)
    weighted, plain = predictions(stream, policy, refresh=60), predictions(stream, "cosine")
    assert_array_equal(weighted[:60], plain[:60])
    assert not np.allclose(weighted[60:], plain[60:], equal_nan=True)


def test_weights_are_trust_times_the_expertise_of_the_last_refresh():
    stream = generated(2)
    expertise = experts(Simulation(stream).run(until=100)).set_index("user")["expertise"]
    weighted, plain = (
        sim.run().principal(0)
        for sim in (Simulation(stream, "trust-expert", refresh=50, emphasis=2), Simulation(stream))
    )
    for user in "123":
        assert weighted.trust_in(user) == pytest.approx(plain.trust_in(user) * expertise[user] ** 2)


def test_an_items_only_rater_does_not_break_jcb():
    train = stream_of("ann a 4, bob a 2, eve a 3, ann b 5, bob b 1, loner z 5")
    assert evaluate(train, stream_of("eve b 3"), "jcb").predictions[0] == pytest.approx(3)


def test_replaced_and_quarantined_opinions_do_not_count():
    sim = Simulation(stream_of("ann a 5, ann b 3, bob a 1, bob a 2, eve a 1, eve b 1, eve c 1"))
    assert experts(sim.run())["user"][0] == "eve"
    sim.community.log.quarantine(sim.community.users.numbers(["eve"]))
    table = experts(sim)
    assert table[["user", "ratings"]].to_numpy().tolist() == [["ann", 2], ["bob", 1]]
    assert table["expertise"].tolist() == pytest.approx([1, GOLDEN])


def test_default_refreshes_grow_rarer():
    sim = Simulation(generated(3, events=40_000, users=50, items=50), "ewcf").run()
    stamps = sim.community.ledgers[0].snapshots.stamps
    assert stamps[:4].tolist() == [0, 1000, 2050, 3152]
    assert len(stamps) < 25


def test_mistakes_are_refused_at_once():
    with pytest.raises(InputError, match="Did you mean 'films'"):
        Simulation(TRAIN, "ewcf", area="film")
    with pytest.raises(InputError, match="no areas"):
        Simulation(generated(0), "ewcf", area="films")
    with pytest.raises(InputError, match="refresh = 1 would keep"):
        Simulation(generated(0, events=30_000, users=30_000), "jcb", refresh=1)
