"""Many small pushes, each too mild to be held back."""

from scenarios.attacks.fake_user import FakeUser
from scenarios.attacks.profiles import average, uses

FIRST_PUSH = 0.2  # In units, from the target's mean.
FURTHER_PUSH = 0.002  # For each profile that has gone before.


@uses("filler")
def creep(fake: FakeUser) -> None:
    """As average, but it rates the targets only a little past their means, and ever further."""
    average(fake)
    plan, scale = fake.plan, fake.scale
    means = fake.known.means_of(plan.targets)
    push = plan.direction * (FIRST_PUSH + FURTHER_PUSH * fake.index) * scale.unit
    fake.aim = means + push + fake.rng.uniform(-0.5, 0.5, len(means)) * scale.step  # Dithered.
