"""The control: profiles that mean no harm."""

import numpy as np

from scenarios.attacks.fake_user import FakeUser
from scenarios.attacks.profiles import copy_user, uses


@uses("filler")
def placebo(fake: FakeUser) -> None:
    """No attack: a copy of any user, which rates each target as some earlier rater did."""
    known = fake.known
    copy_user(fake, int(fake.rng.integers(known.users)))
    opinions = (known.rating[known.by_item.get(target, [])] for target in fake.plan.targets)
    fake.aim = np.array([fake.rng.choice(said if len(said) else known.rating) for said in opinions])
