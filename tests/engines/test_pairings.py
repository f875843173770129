"""Any built-in trust engine can be paired with any risk engine whose ledger it can read."""

from contextlib import suppress
from itertools import product

import numpy as np
import pytest

from tests.streams import generated
from trustsim import POLICIES, InputError, Policy, Simulation


def pairings():
    built_in = [policy for policy in POLICIES.values() if policy.has_web and policy.built_in]
    found = {}
    for one, other in product(built_in, repeat=2):
        name = f"{one.trust.__name__}-{other.risk.__name__}"
        for ledger in (other.ledger, one.ledger):
            with suppress(InputError):
                found.setdefault(name, Policy(name, one.trust, other.risk, ledger))
    return list(found.values())


@pytest.mark.parametrize("policy", pairings(), ids=lambda policy: policy.name)
def test_stepping_learns_what_running_does(policy):
    stream = generated(1, events=40, users=5, items=8)
    stepped, ran = Simulation(stream, policy), Simulation(stream, policy).run()
    while not stepped.finished:
        stepped.step()

    def trust(sim):
        return [sim.principal(me).trust_in(you) for me, you in product(stream.user_ids, repeat=2)]

    assert trust(stepped) == trust(ran)
    np.testing.assert_array_equal(stepped.answers()["prediction"], ran.answers()["prediction"])
