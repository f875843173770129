"""Two squads that cancel out in an item's mean, and earn opposite trust."""

import numpy as np

from scenarios.attacks.fake_user import FakeUser
from scenarios.attacks.profiles import uses

BOLDNESS = 1.5  # In units, from each item's mean.
UNPAIRED = 0.2  # The last profiles have no opposite, and press on the item's mean as well.


@uses("filler")
def mirror(fake: FakeUser) -> None:
    """Half exaggerate the consensus, and half oppose it and the attack's aim too."""
    known, scale, items = fake.known, fake.scale, fake.draw_fillers()
    opposes = fake.index % 2 == 1 and fake.index < round((1 - UNPAIRED) * len(fake.plan.ids))
    lean = np.sign(known.means[items] - known.mean) * (-1 if opposes else 1)
    fake.rate_fillers(items, known.means[items] + lean * BOLDNESS * scale.unit)
    if opposes:
        fake.aim = scale.low + scale.high - fake.plan.aim
