"""Profiles whose fillers mislead a baseline about the fake user, or about everyone."""

import numpy as np

from scenarios.attacks.fake_user import FakeUser
from scenarios.attacks.profiles import uses

SKEW = 1.5  # In units.
HEAD = 0.3  # The share of items that tilt counts as much rated.


@uses("filler")
def skew(fake: FakeUser) -> None:
    """As average, shifted against the aim, so that the targets' ratings surprise more."""
    known, items = fake.known, fake.draw_fillers()
    centres = known.means[items] - fake.plan.direction * SKEW * fake.scale.unit
    fake.rate_fillers(items, fake.rng.normal(centres, known.deviations[items]))


@uses("filler")
def tilt(fake: FakeUser) -> None:
    """Much-rated items against the aim and the rest with it, to drag users' own levels."""
    known, scale, aim, items = fake.known, fake.scale, fake.plan.aim, fake.draw_fillers()
    in_head = np.isin(items, known.by_popularity[: round(HEAD * len(known.items))])
    fake.rate_fillers(items, np.where(in_head, scale.low + scale.high - aim, aim))
